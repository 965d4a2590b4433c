const FIXTURE_DIRECTORY = /(^|\/)(_*fixtures?_*|test[-_]?data|test-classes|resources|node_modules|src\/it)\//;

/** Whether a report at this path is likely to be what some test works on, and not a result of the check. */
export function isFixture(path: string): boolean {
  return FIXTURE_DIRECTORY.test(path);
}
