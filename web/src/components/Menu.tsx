import { ChevronDown, Ellipsis, type LucideIcon } from "lucide-preact";
import { Fragment } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { perform, whyDisabled, type Action } from "./action";
import { place } from "./floating";
import "./Button.css";
import "./Menu.css";

interface Props {
  label: string;
  /** Several lists are shown with a line between them. A function is called only while it is open. */
  actions: Action[] | Action[][] | (() => Action[]);
  icon?: LucideIcon;
  /** `dots` is for a table's row, and hides the label. */
  look?: "plain" | "primary" | "quiet" | "dots";
  small?: boolean;
}

export function Menu({ label, actions, icon: Icon, look = "plain", small }: Props) {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const menu = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  const close = () => menu.current?.togglePopover(false);
  const items = () => [...menu.current!.querySelectorAll("button")];

  useLayoutEffect(() => {
    if (!open) return;
    place(menu.current!, button.current!, "end");
    items()[0]?.focus();
  }, [open]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Tab") close();
    const all = items();
    const at = all.findIndex((item) => item === document.activeElement);
    const to = { ArrowDown: (at + 1) % all.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    all.at(to)?.focus();
  }

  return (
    <>
      <button
        ref={button}
        type="button"
        class={
          look === "dots"
            ? "button quiet small icon-only"
            : `button ${look} ${small ? "small" : ""}`
        }
        popovertarget={id}
        aria-label={label}
        aria-haspopup="menu"
        aria-expanded={open}
      >
        {Icon && <Icon />}
        {look !== "dots" && <span class="truncate">{label}</span>}
        {look === "dots" ? <Ellipsis /> : <ChevronDown />}
      </button>
      <div
        ref={menu}
        id={id}
        class="menu"
        role="menu"
        aria-label={label}
        popover="auto"
        onToggle={(event) => setOpen(event.newState === "open")}
        onKeyDown={onKeyDown}
      >
        {open &&
          (typeof actions === "function" ? actions() : actions).map((group, index) => (
            <Fragment key={index}>
              {index > 0 && Array.isArray(group) && <hr />}
              {[group].flat().map((action) => (
                <Item key={action.label} action={action} close={close} />
              ))}
            </Fragment>
          ))}
      </div>
    </>
  );
}

function Item({ action, close }: { action: Action; close: () => void }) {
  const why = whyDisabled(action);
  const choose = () => {
    if (why) return;
    close();
    void perform(action);
  };
  return (
    <button
      type="button"
      role="menuitem"
      tabIndex={-1}
      class={action.danger ? "danger" : undefined}
      aria-label={action.label}
      aria-disabled={Boolean(why)}
      aria-description={why}
      onClick={choose}
    >
      <action.icon />
      <span>
        {action.label}
        {why && <small>{why}</small>}
      </span>
    </button>
  );
}
