/**
 * Tries each of a table's ways in turn, and fails with the names of all that failed. Subtests would
 * not do, since a shared world is cleared after each.
 */
export async function eachWay(ways, attempt) {
  const failures = [];
  for (const [index, [name, way]] of Object.entries(ways).entries()) await attempt(way, name, index).catch((error) => failures.push(`${name}: ${error.message}`));
  if (failures.length) throw new Error(failures.join('\n'));
}
