// An app's builds: each is one program, deck and command, with tuning and a surrogate of its own.
import { badge, callout, h, table } from './dom.js';
import { moment, sentence, whole } from './format.js';
import { href } from './route.js';

export const problemList = (problems) => problems?.map((problem) => callout('bad', 'Not all could be read.', sentence(problem)));

// buildsTable sets the builds side by side, each with a link to a page. The first is shown unless another is chosen.
export function buildsTable(builds, app, page, chosen) {
  if (!builds) return null;
  const shown = chosen || builds[0].fingerprint;
  const people = builds.some((build) => build.users);
  const answers = builds.some((build) => build.gate);
  const head = ['Build', 'Calls', 'Latest', people && 'Used by', answers && 'Surrogate'].filter((name) => name);
  return table('Builds', head, builds.map((build) => [
    [
      h('a', { href: href(page, { app, build: build.fingerprint }) }, h('code', null, build.fingerprint.slice(0, 10))), ' ',
      build.fingerprint === shown && badge('shown'), build.here && ' the program and files as they are now',
    ],
    whole(build.calls), moment(build.latest) || 'not used yet',
    ...(people ? [build.users?.join(', ')] : []),
    ...(answers ? [build.open ? badge('gate open', 'good') : build.gate && `not answering: ${build.gate}`] : []),
  ]));
}
