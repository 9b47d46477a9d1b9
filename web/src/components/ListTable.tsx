import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Table, type Column, type Order, type TableProps } from "./Table";
import { Filter, NoMatch, PAGE_ROWS, Pager, useOffset } from "./TableTools";

const collator = new Intl.Collator(undefined, { numeric: true });

export interface ListColumn<Row> extends Column<Row> {
  /** Makes the column sortable. Where it gives text, the filter looks at it too. */
  value?: (row: Row) => string | number;
}

interface Props<Row> extends Omit<TableProps<Row>, "columns" | "order" | "onOrder"> {
  columns: ListColumn<Row>[];
  /** Gives the table a filter box with this label. */
  filter?: string;
  tools?: ComponentChildren;
  /** Keeps the rows' own order until a heading is clicked. */
  presorted?: boolean;
}

const compare = (a: string | number, b: string | number) =>
  typeof a === "number" && typeof b === "number" ? a - b : collator.compare(`${a}`, `${b}`);

/** A table of a list that the browser holds whole, and so sorts, filters and pages by itself. */
export function ListTable<Row>(props: Props<Row>) {
  const { rows, columns, filter, tools, presorted, empty, ...table } = props;
  const first = presorted ? undefined : columns[0];
  const [text, setText] = useState("");

  const [order, setOrder] = useState<Order>({ key: first?.title ?? "", descending: false });
  const [offset, setOffset] = useOffset(JSON.stringify([text, order]));

  const wanted = text.trim().toLowerCase();
  const matches = (row: Row) =>
    columns.some((column) => {
      const value = column.value?.(row);
      return typeof value === "string" && value.toLowerCase().includes(wanted);
    });
  const shown = wanted ? rows.filter(matches) : [...rows];
  const by = columns.find(({ title }) => title === order.key)?.value;
  if (by) shown.sort((a, b) => compare(by(a), by(b)) * (order.descending ? -1 : 1));

  return (
    <>
      {filter && rows.length > 0 && (
        <div class="toolbar">
          <Filter label={filter} value={text} onChange={setText} />
          <div class="push row">{tools}</div>
        </div>
      )}
      <Table
        {...table}
        rows={shown.slice(offset, offset + PAGE_ROWS)}
        columns={columns.map((column) => ({ ...column, sortKey: column.value && column.title }))}
        order={order}
        onOrder={setOrder}
        empty={rows.length > 0 ? <NoMatch onClear={() => setText("")} /> : empty}
      />
      <Pager offset={offset} total={shown.length} onOffset={setOffset} />
    </>
  );
}
