import { SearchX } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { machine, standalone } from "../api/role";
import { closeDialog, DialogOutlet } from "../components/Dialog";
import { Empty } from "../components/Empty";
import { Notice } from "../components/Notice";
import { Splitter } from "../components/Splitter";
import { Age } from "../components/staleness";
import { Toasts } from "../components/Toasts";
import { SilentEstates } from "../pages/fleet/gaps";
import { StandingIn } from "../pages/doors/StandingIn";
import { connection, observed } from "../state/connection";
import { observeController } from "../state/controller";
import { path } from "../state/location";
import { preference } from "../state/preferences";
import { toasts } from "../state/toasts";
import { links, sections } from "./sections";
import { TaskDock } from "./TaskDock";
import { TopBar } from "./TopBar";
import { Tree } from "./Tree";
import "./Shell.css";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

const treeWidth = preference<number>("tree-width", 250);

export function Shell() {
  useEffect(() => {
    const stop = observeController();
    return () => {
      stop();
      closeDialog();
      toasts.value = [];
    };
  }, []);

  return (
    <div class={observed.value ? "shell" : "shell stale"}>
      <TopBar />
      <StandingIn />
      {connection.value === "lost" && (
        <Notice tone="bad">
          <strong>The {machine.value} is not answering.</strong> It was last heard{" "}
          <span aria-live="off">
            <Age seconds={0} />
          </span>{" "}
          ago, and all here is from before then.{" "}
          {standalone.value ? "Its VMs may well be running." : "VMs do not need it to run."}{" "}
          Reconnecting…
        </Notice>
      )}
      <SilentEstates />
      <div class="shell-body">
        <Rail />
        <Sidebar />
        <div class="workspace">
          <main>
            <CurrentPage />
            <Toasts />
          </main>
          <TaskDock />
        </div>
      </div>
      <DialogOutlet />
    </div>
  );
}

function Rail() {
  const slug = path.value.split("/")[1];
  const current = `/${sections.value.find((each) => each.slug === slug)?.under ?? slug}`;
  return (
    <nav class="rail" aria-label="Sections">
      {links.value.map(({ href, label, icon: Icon, badge: Badge }) => (
        <a key={href} href={href} aria-current={href === current && "page"}>
          <Icon />
          {label}
          {Badge && <Badge />}
        </a>
      ))}
    </nav>
  );
}

function Sidebar() {
  return (
    <aside class="sidebar" aria-label="Inventory" style={{ width: `${treeWidth.value}px` }}>
      <Tree />
      <Splitter label="Width of the inventory" edge="right" size={treeWidth} min={180} max={520} />
    </aside>
  );
}

function CurrentPage() {
  const [, slug, id = ""] = path.value.split("/");
  const {
    index: Index,
    object: One,
    tabbed,
  } = sections.value.find((section) => section.slug === slug) ?? {};
  // The key keeps one object's state from being shown as another's.
  if (One && UUID.test(id)) return <One key={id} id={id} />;
  if (Index && (tabbed || !(One && id))) return <Index />;
  return (
    <Empty icon={SearchX} title="No such page" action={<a href="/">Go to the overview</a>}>
      Check the address, or search for what you want. Your roles may not include this page.
    </Empty>
  );
}
