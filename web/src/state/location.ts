import { signal } from "@preact/signals";
import type { Target } from "../api/generated/records";

export const path = signal(location.pathname);
export const query = signal(new URLSearchParams(location.search));

/** One value of the address's query, or the empty string. */
export const asked = (name: string) => query.value.get(name) ?? "";

export const offsetAsked = () => Math.max(0, Number(asked("offset")) | 0);

export const askOffset = (offset: number) => setQuery({ offset: offset ? `${offset}` : "" });

function readLocation(): void {
  path.value = location.pathname;
  query.value = new URLSearchParams(location.search);
}

export function navigate(url: string): void {
  if (url !== location.pathname + location.search) history.pushState(null, "", url);
  readLocation();
}

/** Keeps a table's filter and order in the address, so that a view can be bookmarked. */
export function setQuery(changes: Record<string, string>): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(null, "", url);
  readLocation();
}

/** Another estate's object has the id `ESTATE_ID/ID`. Only its VMs have pages of their own. */
export function pageOf(kind: Target["kind"], id: string): string {
  const [estate, far] = id.split("/");
  if (far) return kind === "vm" ? `/far/${estate}/vms/${far}` : `/estates/${estate}`;
  return `/${kind === "switch" ? "switches" : `${kind}s`}/${id}`;
}

/** After a deletion: steps off the object's page, unless the operator has already left it. */
export function leave(page: string, to: string): void {
  if (path.peek().startsWith(page)) navigate(to);
}

/** Makes every plain `<a href="/...">` change the page without loading it. */
export function followLinks(): void {
  addEventListener("popstate", readLocation);
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (!link || link.target || link.origin !== location.origin || modified) return;
    event.preventDefault();
    navigate(link.pathname + link.search);
  });
}
