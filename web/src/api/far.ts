import { routes, type Operations } from "./generated/operations";
import type { Vm } from "./generated/records";
import { ApiError } from "./problem";

type Operation = keyof Operations;
type Fields = Record<string, unknown>;

/**
 * Another estate's VM, as every component takes a VM. Its id becomes `ESTATE_ID/VM_ID`, so that it
 * is never taken for one of ours with the same id, and what is asked about it goes to its estate.
 */
export const farVm = <V extends Vm>(estate: string, vm: V): V => ({
  ...vm,
  id: `${estate}/${vm.id}`,
  host_id: `${estate}/${vm.host_id}`,
});

/** The estate that an id names, if it is another's. */
export const estateOf = (id: unknown) =>
  typeof id === "string" ? /^([\da-f-]{36})\//.exec(id)?.[1] : undefined;

/** The operation that a request stands for, and the estate that it goes to. */
export function routed(near: Operation, fields: Fields): [Operation, Fields, string?] {
  const estate = estateOf(fields.id);
  if (!estate) return [near, fields];
  if (!(`far_${near}` in routes)) {
    throw new ApiError("unsupported", "That can be done only at the estate that owns it.");
  }
  const id = String(fields.id).slice(estate.length + 1);
  return [`far_${near}` as Operation, { ...fields, id, estate }, estate];
}
