'use strict';

/** Turborepo and Nx replay a task's output from their caches, and Turborepo keeps unknown variables from its tasks. */
module.exports = function makeTasksReport() {
  Object.assign(process.env, { TURBO_FORCE: 'true', TURBO_ENV_MODE: 'loose', NX_SKIP_NX_CACHE: 'true' });
};
