import { Trash2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Operation } from "../api/client";
import type { Action } from "./action";
import { openDialog } from "./Dialog";
import { FormDialog } from "./Form";

/** An action that says what will be lost, and asks. */
export const removal = (
  verb: string,
  noun: string,
  operation: Operation,
  onSubmit: () => Promise<unknown>,
  loss: ComponentChildren,
  more?: Partial<Action>,
): Action => ({
  label: `${verb}…`,
  icon: Trash2,
  operation,
  danger: true,
  run: () =>
    openDialog(
      <FormDialog title={`${verb} ${noun}`.trim()} danger {...{ verb, operation, onSubmit }}>
        <p>{loss}</p>
      </FormDialog>,
    ),
  ...more,
});
