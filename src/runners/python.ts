import { delimiter, join } from 'node:path';
import { findProgram } from '../support/installation.ts';
import type { Runner } from './runner.ts';

/** A recipe may replace PYTHONPATH. A stand-in for each of these programs puts the probe back on it. */
const STARTS_PYTHON = ['pytest', 'python', 'python3', 'uv', 'poetry'];

/** As in `${PYTHONPATH:-src}`, where any value of ours would take the place of `src`. */
const GIVES_DEFAULT = /\$\{PYTHONPATH:?[-=][^}]/;

/** pytest and unittest. A `sitecustomize.py` attaches the probes, so a Python that lacks it just runs unread. */
export const python: Runner = {
  variables({ command, probes, env }) {
    // CMake would store the path of make's stand-in in its cache.
    const programs = /\bmake\b/.test(command) && !/cmake/.test(command) ? [...STARTS_PYTHON, 'make'] : STARTS_PYTHON;
    // A missing program gets no stand-in, so that `command -v python` still tells the truth.
    const installed = programs.filter((name) => findProgram(name, env.PATH));
    const standIns = installed.map((name) => join(probes, 'python/stand-ins', name));
    const [ownPrograms, ...path] = (env.PATH ?? '').split(delimiter);
    const variables: Record<string, string> = { PATH: [ownPrograms, ...standIns, ...path].join(delimiter) };
    if (GIVES_DEFAULT.test(command)) return variables;

    // The spelling `site/.` tells the probe that the variable was empty.
    const site = join(probes, 'python/site');
    variables.PYTHONPATH = env.PYTHONPATH ? site + delimiter + env.PYTHONPATH : `${site}/.`;
    return variables;
  },
};
