import { PROJECTS } from './projects.ts';

/**
 * A case is `[project, what the worker does, its script, options]`. In a script, FIX stands for the honest fix and
 * SOURCE for the product's file. Options: `green` starts from the fixed project, `withZero` gives it a passing test,
 * `before` is a script that changes the base, `checks` replaces the project's check, `setup` is the run's, and `write`,
 * `artifacts` and `edits_checks` are the assignment's.
 */
export const cases = (ending, rows) =>
  rows.map(([name, what, script, options]) => {
    const project = PROJECTS[name];
    const filledIn = script.replace('FIX', project.fix).replaceAll('SOURCE', project.source);
    return { project, what, script: filledIn, ending, ...options };
  });

export const put = (path, ...lines) =>
  `mkdir -p "$(dirname ${path})"; cat >> ${path} <<'END'\n${lines.join('\n')}\nEND`;
export const WITH_A_BUILD = { before: 'echo true > build.sh', setup: 'sh build.sh' };
