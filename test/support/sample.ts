/** At most so many points of interruption, evenly spread. With EVERY_KILL=1, all of them, which takes minutes. */
export function sampleOf(points, most) {
  if (process.env.EVERY_KILL || points.length <= most) return points;
  return Array.from({ length: most }, (_, at) => points[Math.round((at * (points.length - 1)) / (most - 1))]);
}
