import { join } from 'node:path';
import { PEERS, RALPHY_PACKAGE } from '../peers.js';
import {
  fakRun,
  fill,
  INSTANT,
  interleaved,
  makeRepository,
  ratio,
  SCRATCH,
  sh,
  target,
  taskFile,
  timed,
} from '../rig.js';

/** Each round starts from a new commit, as a user's next run would, and from a disk with nothing left to flush. */
function freshRound(root, round) {
  sh(
    root,
    `git reset -q --hard start; echo ${round} > notes; git commit -qam "Round ${round}"; sleep 1; git status; sync`,
  );
}

function peers(size, files) {
  return Object.entries(PEERS).map(([name, peer]) => {
    const root = makeRepository(`${size}-${name.replace(' ', '-')}`, files);
    const { argv, env } = peer(INSTANT);
    const contender = async (round) => {
      freshRound(root, round);
      const result = await timed(argv, root, env);
      sh(root, 'sh check.sh a b c');
      return result;
    };
    return [name, contender];
  });
}

function fak(root, env = () => ({})) {
  const argv = fakRun(taskFile());
  return (round) => {
    freshRound(root, round);
    return timed(argv, root, env(round));
  };
}

export async function measure() {
  const tiny = await interleaved(11, { fak: fak(makeRepository('tiny')), ...Object.fromEntries(peers('tiny', 0)) });
  const [plain, withDependencies] = ['large', 'large-dependencies'].map((name) => makeRepository(name, 20_000));
  fill(join(withDependencies, 'node_modules'), 12_000, 26_000);
  const large = await interleaved(7, {
    fak: fak(plain),
    'fak, empty cache': fak(plain, (round) => ({ XDG_CACHE_HOME: join(SCRATCH, `cache-${round}`) })),
    'fak, 300 MB node_modules': fak(withDependencies),
    ...Object.fromEntries(peers('large', 20_000)),
  });
  return {
    peer: RALPHY_PACKAGE,
    targets: [
      target('tiny repository, over ralphy', ratio(tiny.fak, tiny.ralphy), { most: 0.9 }),
      target('20,000 files, over ralphy', ratio(large.fak, large.ralphy), { most: 0.25 }),
      target('20,000 files and an empty cache, over ralphy', ratio(large['fak, empty cache'], large.ralphy), {
        most: 0.5,
      }),
      target('with 300 MB of node_modules, over without', ratio(large['fak, 300 MB node_modules'], large.fak), {
        most: 1.5,
      }),
    ],
    tiny,
    large,
  };
}
