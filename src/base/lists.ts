/** The items of all the lists, each once. */
export const union = <T>(...lists: T[][]): T[] => [...new Set(lists.flat())];

export function without<T>(items: T[], others: Iterable<T>): T[] {
  const unwanted = new Set(others);
  return items.filter((item) => !unwanted.has(item));
}

export const common = <T>(items: T[], others: Iterable<T>): T[] => without(items, without(items, others));

export const inBatches = <T>(items: T[], size: number): T[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));

/** How many of the sorted items have a key of at most `limit`. */
export function countUpTo<T>(items: T[], limit: number, keyOf: (item: T) => number): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (keyOf(items[middle] as T) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
