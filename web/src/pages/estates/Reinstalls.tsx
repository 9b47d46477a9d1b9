import { History } from "lucide-preact";
import { api } from "../../api/client";
import type { Host, Reinstall } from "../../api/generated/records";
import { standalone } from "../../api/role";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Verbatim } from "../../components/Card";
import { openDialog } from "../../components/Dialog";
import { FormDialog } from "../../components/Form";
import { Notice } from "../../components/Notice";
import { leave, pageOf } from "../../state/location";
import { mayCall } from "../../state/permission";
import { useReading } from "../../state/reading";
import { count } from "../../text/units";

const keep = (found: Reinstall): Action => ({
  label: "Keep its entry…",
  icon: History,
  operation: "confirm_reinstall",
  run: () => openDialog(<Confirm found={found} />),
});

/** Those of these hosts whose hardware has been paired again. */
export function Reinstalls({ hosts }: { hosts: Host[] }) {
  const { data = [] } = useReading(async () => {
    const may = !standalone.value && mayCall("list_reinstalls");
    return may ? (await api.list_reinstalls({})).items : [];
  }, []);
  return (
    <>
      {data
        .filter((found) => hosts.some(({ id }) => id === found.id))
        .map((found) => (
          <Notice
            key={found.id + found.successor_id}
            tone="info"
            title={`${found.name} seems to have been reinstalled`}
            action={<ActionButton action={keep(found)} />}
          >
            Its hardware has been paired again, as{" "}
            <a href={pageOf("host", found.successor_id)}>{found.successor}</a>.
          </Notice>
        ))}
    </>
  );
}

function Confirm({ found }: { found: Reinstall }) {
  const { id, successor_id, name, vms_left } = found;

  async function submit() {
    await api.confirm_reinstall({ id, successor_id });
    leave(pageOf("host", id), pageOf("host", successor_id));
  }

  return (
    <FormDialog
      title={`Keep the entry of ${name}`}
      verb="It is that machine"
      operation="confirm_reinstall"
      onSubmit={submit}
    >
      <p>
        <strong>{found.successor}</strong>, at {found.successor_address}, has these NICs of the
        unreachable {name}. It gets that entry's cluster, site, switches, rules and history.
      </p>
      <Verbatim label="Hardware ids">{found.hardware_ids.join("\n")}</Verbatim>
      <Notice tone="warning">
        The earlier installation's leases are freed, so it must not be running anywhere.
        {vms_left > 0 &&
          ` ${count(vms_left, "VM")} that no other host has must be registered again.`}
      </Notice>
    </FormDialog>
  );
}
