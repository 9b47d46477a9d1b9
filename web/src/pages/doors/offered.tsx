import { Handshake, Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { OfferedDoor } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { openDialog } from "../../components/Dialog";
import { TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { removal } from "../../components/removal";
import { Status, type State } from "../../components/Status";
import { certified, pointsAt, Problem } from "./shared";

const STATES: Record<OfferedDoor["state"], State> = {
  offered: { label: "Offered", tone: "neutral" },
  preparing: { label: "Without a certificate", tone: "bad" },
  ready: { label: "Ready", tone: "good" },
  "standing-in": { label: "Standing in", tone: "warning" },
};

function StandIn({ door: { id, estate, name } }: { door: OfferedDoor }) {
  const [address, setAddress] = useState("");
  return (
    <FormDialog
      title={`Stand in for ${estate}`}
      verb="Agree"
      operation="stand_in"
      onSubmit={() => api.stand_in({ id, name, address })}
    >
      <p>
        While the controller of {estate} is down, this one answers at {name}. The people of {estate}{" "}
        then sign in here, and see that estate alone.
      </p>
      <TextField
        name="address"
        label="IP address"
        hint="Where they would reach this controller."
        value={address}
        onChange={setAddress}
      />
    </FormDialog>
  );
}

const probe = (answers: boolean) => (
  <Status label={answers ? "Answering" : "Silent"} tone={answers ? "good" : "bad"} />
);

export function Offered({ door }: { door: OfferedDoor }) {
  const { id, estate, name, address, probes } = door;
  const agree: Action = {
    label: "Stand in…",
    icon: Handshake,
    operation: "stand_in",
    run: () => openDialog(<StandIn door={door} />),
  };
  const leave = removal(
    "Stand down",
    "",
    "stand_down",
    () => api.stand_down({ id }),
    `This controller no longer answers at ${name}, even while ${estate} is down.`,
    { icon: Undo2 },
  );
  const aside = <ActionButton small action={address ? leave : agree} />;
  return (
    <Card title={`Front door of ${estate}`} aside={aside}>
      <Problem>{door.problem}</Problem>
      <Facts
        facts={{
          Name: name,
          State: <Status {...STATES[door.state]} />,
          ...(address && {
            "Points at": pointsAt(door.pointing),
            "Certified until": certified(door.valid_until),
          }),
          ...(probes && {
            "Direct probe": probe(probes.direct),
            "Through its hosts": probe(probes.through_hosts),
          }),
        }}
      />
    </Card>
  );
}
