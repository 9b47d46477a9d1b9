import { ChevronRight } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { readAll } from "../api/client";
import type { Vm } from "../api/generated/records";
import { Loaded } from "../components/Loaded";
import { UnreadSince, useUnobservedSince } from "../components/staleness";
import { StatusDot } from "../components/Status";
import { folderPage } from "../pages/vms/folders";
import { federated, fleet, listVms, type Owned } from "../state/fleet";
import { folders, inventory, type Inventory } from "../state/inventory";
import { navigate, path, query } from "../state/location";
import { READ, scopesOf, seesClusters } from "../state/permission";
import { outdatedSince, useReading } from "../state/reading";
import { setOpen } from "../state/tree";
import { FILED, treeRows, type TreeRow } from "./treeRows";
import "./Tree.css";

const ROW_PX = 28;
const INDENT_PX = 16;
const SPARE_ROWS = 10;

export function Tree() {
  return (
    <>
      <h2 class="tree-heading">Inventory</h2>
      <Loaded reading={inventory.value}>
        {(all) =>
          all.hosts.length + all.clusters.length + fleet.value.farHosts.length > 0 ||
          folders.value.data?.length ||
          fleet.value.folders.length ? (
            <Rows inventory={all} />
          ) : (
            <p class="tree-empty muted">
              {seesClusters.value
                ? "Hosts and their VMs appear here once you add a host."
                : "There is no VM in your folders."}
            </p>
          )
        }
      </Loaded>
    </>
  );
}

async function readVms(hostIds: string, merged: boolean): Promise<Map<string, Owned<Vm>[]>> {
  async function read(id: string) {
    const [host_id, estate_id] = id.split("/").reverse();
    const list = (page: object) => listVms(Boolean(estate_id), { ...page, estate_id, host_id });
    return [id, await readAll(list)] as const;
  }
  const ids = hostIds.split(" ").filter((id) => id && id !== FILED);
  return new Map(await Promise.all(ids.map(read))).set(FILED, await readFiled(merged));
}

/** The VMs of the folders that the account is granted, whose hosts it may not see. */
async function readFiled(merged: boolean): Promise<Owned<Vm>[]> {
  const granted = scopesOf(READ).filter(({ folder }) => folder);
  const lists = granted.map((scope) => readAll((page) => listVms(merged, { ...page, ...scope })));
  return [...new Map((await Promise.all(lists)).flat().map((vm) => [vm.id, vm])).values()];
}

/** Apart from `Viewport`, so that scrolling, the cursor and the address do not make the rows anew. */
function Rows({ inventory }: { inventory: Inventory }) {
  const [hostsInView, setHostsInView] = useState("");
  const merged = federated.value;
  const vms = useReading(() => readVms(hostsInView, merged), [hostsInView, merged]);
  const rows = treeRows(inventory, vms.data);
  return <Viewport rows={rows} vmsUnreadSince={outdatedSince(vms)} onHosts={setHostsInView} />;
}

interface ViewportProps {
  rows: TreeRow[];
  vmsUnreadSince: number | null;
  onHosts: (ids: string) => void;
}

/** Only the rows in view are drawn, and only their hosts' VMs are read. */
function Viewport({ rows, vmsUnreadSince, onHosts }: ViewportProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const [topRow, setTopRow] = useState(0);
  const [cursorKey, setCursorKey] = useState<string>();
  const unobservedSince = useUnobservedSince();

  const first = Math.max(0, topRow - SPARE_ROWS);
  const drawn = rows.slice(first, topRow + Math.ceil(screen.height / ROW_PX) + SPARE_ROWS);
  const wanted = [...new Set(drawn.flatMap((row) => row.vmOf ?? []))].join(" ");
  useLayoutEffect(() => onHosts(wanted), [wanted, onHosts]);

  const folder = path.value === "/vms" && query.value.get("folder");
  const steps = path.value.split("/");
  const here = folder ? folderPage(folder) : steps.slice(0, steps[1] === "far" ? 5 : 3).join("/");
  // A far host leads to its estate's page, but is not what that page shows.
  const selected = steps[1] === "estates" ? undefined : rows.find((row) => row.href === here);
  const cursor = rows.find((row) => row.key === cursorKey) ?? selected ?? rows[0]!;

  function moveTo(row: TreeRow | undefined) {
    if (!row) return;
    setCursorKey(row.key);
    const view = scroller.current!;
    const top = rows.indexOf(row) * ROW_PX;
    view.scrollTop = Math.min(top, Math.max(view.scrollTop, top + ROW_PX - view.clientHeight));
  }

  // Once a page, so that the tree never scrolls away from an operator who is browsing it.
  const followed = useRef<string>();
  useLayoutEffect(() => {
    if (!selected || followed.current === here) return;
    followed.current = here;
    moveTo(selected);
  });

  function onKeyDown(event: KeyboardEvent) {
    const at = rows.indexOf(cursor);
    const parent = () => rows.slice(0, at).findLast(({ level }) => level < cursor.level);
    const keys: Record<string, () => unknown> = {
      ArrowDown: () => moveTo(rows[at + 1]),
      ArrowUp: () => moveTo(rows[at - 1]),
      Home: () => moveTo(rows[0]),
      End: () => moveTo(rows.at(-1)),
      ArrowRight: () =>
        cursor.expanded
          ? moveTo(rows[at + 1])
          : cursor.expanded === false && setOpen(cursor.key, true),
      ArrowLeft: () => (cursor.expanded ? setOpen(cursor.key, false) : moveTo(parent())),
      Enter: () => cursor.href && navigate(cursor.href),
    };
    if (!(event.key in keys) || event.altKey) return;
    event.preventDefault();
    keys[event.key]?.();
  }

  return (
    <div
      ref={scroller}
      class="tree"
      role="tree"
      aria-label="Inventory"
      aria-activedescendant={drawn.includes(cursor) ? `tree-${cursor.key}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={(event) => setTopRow(Math.floor(event.currentTarget.scrollTop / ROW_PX))}
    >
      <div style={{ height: `${rows.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
        {drawn.map((row) => (
          <UnreadSince.Provider
            key={row.key}
            value={(row.vmOf && vmsUnreadSince) || unobservedSince}
          >
            <Row
              row={row}
              selected={row === selected}
              atCursor={row === cursor}
              onPoint={() => setCursorKey(row.key)}
            />
          </UnreadSince.Provider>
        ))}
      </div>
    </div>
  );
}

interface RowProps {
  row: TreeRow;
  selected: boolean;
  atCursor: boolean;
  onPoint: () => void;
}

function Row({ row, selected, atCursor, onPoint }: RowProps) {
  function toggle(event: Event) {
    if (row.expanded === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    setOpen(row.key, !row.expanded);
  }
  return (
    <a
      id={`tree-${row.key}`}
      class={`${row.stale ? "stale" : ""} ${atCursor ? "cursor" : ""}`}
      href={row.href}
      role="treeitem"
      tabIndex={-1}
      aria-level={row.level}
      aria-posinset={row.position}
      aria-setsize={row.siblings}
      aria-expanded={row.expanded}
      aria-selected={selected}
      style={{ height: `${ROW_PX}px`, paddingInlineStart: `${(row.level - 1) * INDENT_PX}px` }}
      onClick={row.href ? undefined : toggle}
      onMouseDown={(event) => {
        // The tree keeps the focus, as a row may be scrolled out of existence.
        event.preventDefault();
        event.currentTarget.closest<HTMLElement>(".tree")?.focus();
        onPoint();
      }}
    >
      <span class="twisty" onClick={toggle}>
        {row.expanded !== undefined && <ChevronRight />}
      </span>
      <row.icon />
      <span class="truncate" title={row.label}>
        <bdi>{row.label}</bdi> {row.note && <small class="muted">{row.note}</small>}
      </span>
      {row.estate && (
        <small class="tree-estate truncate" title={`Estate: ${row.estate}`}>
          <bdi>{row.estate}</bdi>
        </small>
      )}
      {row.state ? <StatusDot state={row.state} /> : row.estate && <span class="tree-no-dot" />}
    </a>
  );
}
