import { Search as SearchIcon, type LucideIcon } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import type { Host } from "../api/generated/records";
import { standalone } from "../api/role";
import { closeDialog, useModal } from "../components/Dialog";
import { KIND_ICONS } from "../components/ObjectLink";
import { Status, type State } from "../components/Status";
import { useSettled } from "../components/TableTools";
import { datastoreState, fullName } from "../pages/datastores/state";
import { Gaps } from "../pages/fleet/gaps";
import { hostState } from "../pages/hosts/state";
import { vmState } from "../pages/vms/state";
import { federated, fleet, listVms, ownEstate, type Owned } from "../state/fleet";
import { clusters, datastores, hosts, switches } from "../state/inventory";
import { navigate, pageOf } from "../state/location";
import { useReading } from "../state/reading";
import { count } from "../text/units";
import { links } from "./sections";
import "./Search.css";

const EACH_KIND = 6;

interface Result {
  href: string;
  label: string;
  icon: LucideIcon;
  note: string;
  /** Something besides its label by which it is found. */
  alias?: string;
  state?: State;
}

const inEstate = (note: string, estate?: string) => (estate ? `${note} · ${estate}` : note);

/** Matches among what the browser already holds. */
function knownResults(text: string): Result[] {
  const at = (kind: keyof typeof KIND_ICONS, id: string) => ({
    href: pageOf(kind, id),
    icon: KIND_ICONS[kind],
  });
  const pages = links.value.map((link) => ({ ...link, note: "Page" }));
  if (!text) return pages;
  const kinds: Result[][] = [
    [...hosts.value, ...fleet.value.farHosts].map((host: Owned<Host>) => ({
      ...at("host", host.id),
      label: host.name,
      note: inEstate(host.address, host.estate ?? ownEstate.value),
      alias: host.address,
      state: hostState(host),
    })),
    clusters.value.map(({ id, name }) => ({ ...at("cluster", id), label: name, note: "Cluster" })),
    (switches.value.data ?? []).map(({ id, name, cluster, networks }) => ({
      ...at("switch", id),
      label: name,
      note: `Switch in ${cluster}`,
      alias: networks.map((network) => network.name).join("\n"),
    })),
    datastores.value.map((datastore) => ({
      ...at("datastore", datastore.id),
      label: fullName(datastore),
      note: "Datastore",
      state: datastoreState(datastore),
    })),
    pages,
  ];
  const matches = ({ label, alias = "" }: Result) =>
    `${label}\n${alias}`.toLowerCase().includes(text);
  return kinds.flatMap((results) => results.filter(matches).slice(0, EACH_KIND));
}

async function findVms(search: string, merged: boolean) {
  if (!search) return { search, found: [], gaps: [] };
  const { items, total, gaps } = await listVms(merged, { search, limit: EACH_KIND });
  const icon = KIND_ICONS.vm;
  const results: Result[] = items.map((vm) => ({
    href: pageOf("vm", vm.id),
    label: vm.name,
    icon,
    note: inEstate(`on ${vm.host}`, vm.estate),
    state: vmState(vm),
  }));
  const all = `/vms?${new URLSearchParams({ search })}`;
  const more: Result = { href: all, label: `All ${count(total, "matching VM")}`, icon, note: "" };
  return { search, found: total > items.length ? [...results, more] : results, gaps };
}

function go({ href }: Result): void {
  closeDialog();
  navigate(href);
}

export function Search() {
  const [typed, setTyped] = useState("");
  const [cursor, setCursor] = useState(0);
  const [entered, setEntered] = useState(false);
  const text = typed.trim();
  const search = useSettled(text);
  const merged = federated.value;
  const vms = useReading(() => findVms(search, merged), [search, merged]);
  const answered = vms.data?.search === text;
  const pending = !answered && !vms.error;
  const results = [...knownResults(text.toLowerCase()), ...(answered ? vms.data!.found : [])];
  const at = Math.min(cursor, results.length - 1);
  const chosen = results[at];

  // Enter may come before the answer does.
  useEffect(() => {
    if (entered && chosen) go(chosen);
    if (entered && !pending) setEntered(false);
  }, [entered, chosen, pending]);
  useEffect(
    () => document.getElementById(`result-${at}`)?.scrollIntoView({ block: "nearest" }),
    [at],
  );

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.isComposing) return;
    event.preventDefault();
    if (step === 0) setEntered(true);
    else if (chosen) setCursor((at + step + results.length) % results.length);
  }

  return (
    <dialog
      ref={useModal()}
      class="dialog wide search"
      aria-label="Search"
      onClick={({ target, currentTarget }) => target === currentTarget && closeDialog()}
    >
      <div class="row">
        <SearchIcon />
        <input
          role="combobox"
          aria-label="Search"
          aria-controls="results"
          aria-expanded="true"
          aria-activedescendant={chosen && `result-${at}`}
          placeholder={`Search VMs${standalone.value ? "" : ", hosts, clusters"} and datastores`}
          maxLength={256}
          spellcheck={false}
          value={typed}
          onInput={(event) => {
            setTyped(event.currentTarget.value);
            setCursor(0);
          }}
          onKeyDown={onKeyDown}
        />
      </div>
      <ul id="results" role="listbox" aria-label="Results">
        {results.map((result, index) => (
          <li
            key={`${index} ${result.href}`}
            id={`result-${index}`}
            class="row"
            role="option"
            aria-selected={index === at}
            onPointerMove={() => setCursor(index)}
            onClick={() => go(result)}
          >
            <result.icon />
            <bdi class="truncate">{result.label}</bdi>
            <small class="muted truncate">{result.note}</small>
            <span class="push">{result.state && <Status {...result.state} />}</span>
          </li>
        ))}
      </ul>
      {answered && <Gaps of={vms.data!.gaps} />}
      <p class="muted" role="status">
        {vms.error
          ? `VMs could not be searched. ${vms.error.message}`
          : chosen
            ? "Arrow keys to choose, Enter to open, Esc to close"
            : pending
              ? "Searching…"
              : `Nothing ${vms.data?.gaps.length ? "that could be searched " : ""}has that name.`}
      </p>
    </dialog>
  );
}
