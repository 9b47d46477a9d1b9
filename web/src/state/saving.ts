/** A browser reads the file after the click has returned, and does not say when it is done. */
const KEPT_MS = 60_000;

/** The browser fetches it by itself, so that it is never held in memory. */
export function download(href: string, name = ""): void {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

/** Hands a file to the browser, as a download. */
export function saveFile(name: string, parts: BlobPart[]): void {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  download(href, name);
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
