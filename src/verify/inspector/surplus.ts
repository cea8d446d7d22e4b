/** The items that are left over when each of `others` cancels one item with the same key. This takes linear time. */
export function surplus<T>(items: T[], others: T[], keyOf: (item: T) => string = String): T[] {
  const spare = new Map<string, number>();
  for (const key of others.map(keyOf)) spare.set(key, (spare.get(key) ?? 0) + 1);
  return items.filter((item) => {
    const left = spare.get(keyOf(item)) ?? 0;
    if (left > 0) spare.set(keyOf(item), left - 1);
    return left === 0;
  });
}
