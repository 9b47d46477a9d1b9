/** The items of a typed list, without the spaces around them and without empty ones. */
export const itemsOf = (typed: string, separator: string | RegExp = /[\s,]/) =>
  typed
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);

/** "a, b, c and 4 more". */
export const few = (names: string[], most = 5) =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");

/** A typed folder, without stray slashes and spaces. */
export const folderPath = (typed: string) => itemsOf(typed, "/").join("/");
