// The address holds the page and the state of its controls, as #/PAGE?NAME=VALUE,
// so that a redraw keeps them and a link restores them.

export function route() {
  const [page, query] = location.hash.replace(/^#\/?/, '').split('?');
  return { page: page || 'overview', params: new URLSearchParams(query) };
}

export const param = (name) => route().params.get(name) ?? '';

export function href(page, params = {}) {
  const query = String(new URLSearchParams(params));
  return `#/${page}${query && '?'}${query}`;
}

export function go(page, params) {
  location.hash = href(page, params);
}

// remember notes the state of controls. An empty value removes its name.
export function remember(changes) {
  const { page, params } = route();
  for (const [name, value] of Object.entries(changes)) {
    if (value === '') params.delete(name);
    else params.set(name, value);
  }
  history.replaceState(history.state, '', href(page, params));
}

// change is remember, and has the page drawn again.
export function change(changes) {
  remember(changes);
  dispatchEvent(new Event('controlchange'));
}
