// The theme follows the system's until the user chooses one.
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const button = document.getElementById('theme');
const key = 'surtune-theme';

function apply() {
  const theme = localStorage.getItem(key) ?? (prefersDark.matches ? 'dark' : 'light');
  document.documentElement.dataset.theme = theme;
  button.textContent = theme === 'dark' ? 'Light theme' : 'Dark theme';
}

// followTheme sets the theme, and calls redraw whenever it changes.
export function followTheme(redraw) {
  const update = () => { apply(); redraw(); };
  prefersDark.addEventListener('change', update);
  button.addEventListener('click', () => {
    localStorage.setItem(key, document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark');
    update();
  });
  apply();
}
