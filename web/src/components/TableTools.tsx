import { ChevronLeft, ChevronRight, Search, SearchX } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { number } from "../text/units";
import { Button } from "./Button";
import { Empty } from "./Empty";
import "./Field.css";
import "./Table.css";

export const PAGE_ROWS = 50;
/** Shorter than between two keys, so only a held key or a burst of them waits. */
const TYPING_MS = 40;
/** For a search that goes through a whole journal or record. */
export const REAL_PAUSE_MS = 400;

interface PagerProps {
  offset: number;
  total: number;
  onOffset: (offset: number) => void;
}

export function Pager({ offset, total, onOffset }: PagerProps) {
  const lastPage = Math.max(0, Math.ceil(total / PAGE_ROWS) - 1) * PAGE_ROWS;
  // Deleting rows can leave the view past the end.
  useEffect(() => {
    if (offset > lastPage) onOffset(lastPage);
  }, [offset, lastPage, onOffset]);

  if (total <= PAGE_ROWS) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <span class="push">
        {number(offset + 1)}–{number(Math.min(total, offset + PAGE_ROWS))} of {number(total)}
      </span>
      <Button
        small
        icon={ChevronLeft}
        label="Previous page"
        disabledBecause={offset === 0 && "This is the first page."}
        onClick={() => onOffset(Math.max(0, offset - PAGE_ROWS))}
      />
      <Button
        small
        icon={ChevronRight}
        label="Next page"
        disabledBecause={offset >= lastPage && "This is the last page."}
        onClick={() => onOffset(offset + PAGE_ROWS)}
      />
    </nav>
  );
}

/** Where a table's page begins. It goes back to the first when the filter or the order changes. */
export function useOffset(view: string): [number, (offset: number) => void] {
  const [page, setPage] = useState({ view, offset: 0 });
  return [page.view === view ? page.offset : 0, (offset) => setPage({ view, offset })];
}

export function Filter(props: { label: string; value: string; onChange: (text: string) => void }) {
  return (
    <div class="filter">
      <Search />
      <input
        class="input"
        type="search"
        maxLength={256}
        aria-label={props.label}
        placeholder={props.label}
        value={props.value}
        onInput={(event) => props.onChange(event.currentTarget.value)}
      />
    </div>
  );
}

/** The text once typing pauses. */
export function useSettled(text: string, pauseMs = TYPING_MS): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(setSettled, pauseMs, text);
    return () => clearTimeout(timer);
  }, [text, pauseMs]);
  return settled;
}

export function NoMatch({ onClear }: { onClear: () => void }) {
  return (
    <Empty
      icon={SearchX}
      title="Nothing matches"
      action={<Button onClick={onClear}>Clear the filter</Button>}
    >
      Try fewer letters, or clear the filter.
    </Empty>
  );
}
