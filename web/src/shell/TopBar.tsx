import { signal } from "@preact/signals";
import { LogOut, Moon, Plus, Search as SearchIcon, Sun, UserRound } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { api, session } from "../api/client";
import { standalone } from "../api/role";
import type { Action } from "../components/action";
import { Button } from "../components/Button";
import { openDialog } from "../components/Dialog";
import { Menu } from "../components/Menu";
import logo from "../logo.svg";
import { createCluster } from "../pages/clusters/actions";
import { addDatastore } from "../pages/datastores/actions";
import { addHost } from "../pages/hosts/actions";
import { deployController } from "../pages/hosts/DeployController";
import { createVm } from "../pages/vms/create/CreateVm";
import { importVms } from "../pages/vms/importing/ImportVms";
import { navigate } from "../state/location";
import { mayCall, seesClusters } from "../state/permission";
import { theme } from "../state/preferences";
import { Search } from "./Search";
import "./TopBar.css";

export const signOut: Action = {
  label: "Sign out",
  icon: LogOut,
  run: async () => {
    await api.sign_out({});
    session.value = null;
  },
};

const ACCOUNT: Action[] = [
  { label: "Account and API tokens", icon: UserRound, run: () => navigate("/account") },
  signOut,
];

const search = () => openDialog(<Search />);

function onShortcut(event: KeyboardEvent): void {
  const typing = event.target instanceof Element && event.target.matches("input, select, textarea");
  const chord = event.key === "k" && (event.ctrlKey || event.metaKey);
  if (!(chord || (event.key === "/" && !typing)) || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  search();
}

const systemScheme = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(systemScheme.matches);
systemScheme.onchange = ({ matches }) => (systemIsDark.value = matches);

function ThemeSwitch() {
  const dark = theme.value === "system" ? systemIsDark.value : theme.value === "dark";
  const other = dark ? "light" : "dark";
  return (
    <Button
      tone="quiet"
      icon={dark ? Sun : Moon}
      label={`Use the ${other} theme`}
      onClick={() => (theme.value = other)}
    />
  );
}

function NewMenu() {
  const actions = standalone.value
    ? [createVm(), importVms(), addDatastore(), deployController()]
    : [createVm(), importVms(), addHost(), createCluster, addDatastore()];
  if (!actions.some(({ operation }) => mayCall(operation!))) return null;
  return <Menu look="quiet" icon={Plus} label="New" actions={actions} />;
}

export function TopBar() {
  useEffect(() => {
    addEventListener("keydown", onShortcut);
    return () => removeEventListener("keydown", onShortcut);
  }, []);
  return (
    <header class="top-bar">
      <a class="brand" href="/">
        <img src={logo} alt="" width={28} height={28} />
        Moorage
      </a>
      <button type="button" class="search-button" aria-keyshortcuts="/ Control+K" onClick={search}>
        <SearchIcon />
        <span class="truncate">
          Search VMs{seesClusters.value && `${standalone.value ? "" : ", hosts"} and datastores`}
        </span>
        <kbd aria-hidden="true">/</kbd>
      </button>
      <div class="row">
        <NewMenu />
        <ThemeSwitch />
        <Menu
          look="quiet"
          icon={UserRound}
          label={session.value?.username ?? ""}
          actions={ACCOUNT}
        />
      </div>
    </header>
  );
}
