import type { LucideIcon } from "lucide-preact";
import type { Operation } from "../../api/client";
import type { Pointing } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { FormDialog } from "../../components/Form";
import { Menu } from "../../components/Menu";
import { Notice } from "../../components/Notice";
import type { Column } from "../../components/Table";
import { moment } from "../../text/times";

/** An action that first says what will be lost. */
export function confirmed(
  verb: string,
  icon: LucideIcon,
  operation: Operation,
  loss: string,
  act: () => Promise<unknown>,
): Action {
  const dialog = (
    <FormDialog title={verb} verb={verb} operation={operation} danger onSubmit={act}>
      <p>{loss}</p>
    </FormDialog>
  );
  return { label: `${verb}…`, icon, operation, danger: true, run: () => openDialog(dialog) };
}

export const actionsColumn = <Row,>(
  name: (row: Row) => string,
  actions: (row: Row) => Action[],
): Column<Row> => ({
  title: "Actions",
  width: 52,
  look: "actions",
  cell: (row) => <Menu look="dots" label={`Actions for ${name(row)}`} actions={actions(row)} />,
});

export const certified = (until?: string | null) => (until ? moment(until) : "Unknown");

export function pointsAt(seen?: Pointing | null): string {
  if (!seen) return "Unknown";
  const addresses = seen.addresses.join(", ") || "Nothing";
  return seen.holder ? `${addresses}, claimed by ${seen.holder}` : addresses;
}

export function Problem({ children }: { children?: string }) {
  return children ? <Notice tone="bad">{children}</Notice> : null;
}
