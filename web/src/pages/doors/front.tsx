import { Pencil, Plus, Share2, Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { FrontDoor, FrontDoorSettings, FrontDoorShare } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { openDialog } from "../../components/Dialog";
import { Checkbox, NumberField, SelectField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Menu } from "../../components/Menu";
import { Notice } from "../../components/Notice";
import { removal } from "../../components/removal";
import { Status } from "../../components/Status";
import { Table, type Column } from "../../components/Table";
import { useReading } from "../../state/reading";
import { certified, pointsAt, Problem } from "./shared";

function useSeconds(name: string, label: string, hint: string, first: number) {
  const [text, setText] = useState(`${first}`);
  const props = { name: `timing.${name}`, label: `${label} (s)`, hint };
  return { value: Number(text), field: <NumberField {...props} value={text} onChange={setText} /> };
}

function SetFront({ now }: { now?: FrontDoorSettings }) {
  const [name, setName] = useState(now?.name ?? "");
  const [address, setAddress] = useState(now?.address ?? "");
  const { takeover_s = 180, hand_back_s = 120, lapse_s = 600 } = now?.timing ?? {};
  const takeover = useSeconds("takeover_s", "Takeover", "Of silence.", takeover_s);
  const back = useSeconds("hand_back_s", "Hand-back", "Of answers.", hand_back_s);
  const lapse = useSeconds("lapse_s", "Lapse", "Of a claim.", lapse_s);
  const timing = { takeover_s: takeover.value, hand_back_s: back.value, lapse_s: lapse.value };
  return (
    <FormDialog
      title="Set the front door"
      verb="Save"
      operation="set_front_door"
      onSubmit={() => api.set_front_door({ name, address, timing })}
    >
      <TextField
        name="name"
        label="Name"
        hint="In one of the zones. Its address records are replaced."
        value={name}
        onChange={setName}
      />
      <TextField
        name="address"
        label="IP address"
        hint="Where people reach this controller."
        value={address}
        onChange={setAddress}
      />
      <div class="field-row">
        {takeover.field}
        {back.field}
        {lapse.field}
      </div>
    </FormDialog>
  );
}

function ShareFront({ share }: { share?: FrontDoorShare }) {
  const { data, error } = useReading(() => api.list_estates({}), []);
  const estates = data?.items ?? [];
  const whyNone = data
    ? "No estate is managed together with this one."
    : (error?.message ?? "The estates are being read.");
  const [chosen, setChosen] = useState(share?.id);
  const [verifiers, setVerifiers] = useState(share?.verifiers ?? false);
  const id = chosen ?? estates.find((each) => each.agreed.reach)?.id ?? "";
  const choices = estates.map((each) => ({
    value: each.id,
    label: each.name,
    disabledBecause: !each.agreed.reach && "not managed together",
  }));
  return (
    <FormDialog
      title="Share the front door"
      verb="Share"
      operation="share_front_door"
      blocked={!id && whyNone}
      onSubmit={() => api.share_front_door({ id, verifiers })}
    >
      <SelectField name="id" label="Estate" choices={choices} value={id} onChange={setChosen} />
      <Checkbox
        label="Share password verifiers"
        hint="Hashes, and second factors' keys. Without them, only a shared directory signs in."
        value={verifiers}
        onChange={setVerifiers}
      />
      <Notice tone="warning">
        That estate gets the zone's secret, and can change whatever that allows.
      </Notice>
    </FormDialog>
  );
}

const sharing = (share?: FrontDoorShare): Action => ({
  label: share ? "Edit…" : "Share…",
  icon: share ? Pencil : Share2,
  operation: "share_front_door",
  run: () => openDialog(<ShareFront share={share} />),
});

const withdraw = ({ id, estate }: FrontDoorShare) =>
  removal(
    "Withdraw",
    "",
    "unshare_front_door",
    () => api.unshare_front_door({ id }),
    `${estate} stops standing in, and is told to forget what it was given. Change the zone's secret if you no longer trust it.`,
    { icon: Undo2 },
  );

const COLUMNS: Column<FrontDoorShare>[] = [
  { title: "Stand-in", cell: (share) => share.estate },
  {
    title: "Signs people in by",
    cell: (share) => (share.verifiers ? "Passwords and directory" : "A shared directory"),
  },
  {
    title: "Last reported",
    cell: ({ ready }) => (
      <Status label={ready ? "Ready" : "Not ready"} tone={ready ? "good" : "warning"} />
    ),
  },
  actionsColumn(
    (share) => share.estate,
    (share) => [sharing(share), withdraw(share)],
  ),
];

export function Front({ front }: { front: FrontDoor | null }) {
  const set: Action = {
    label: front ? "Edit…" : "Set a front door…",
    icon: front ? Pencil : Plus,
    operation: "set_front_door",
    run: () => openDialog(<SetFront now={front?.settings} />),
  };
  if (!front) {
    return (
      <Card title="Front door" aside={<ActionButton small action={set} />}>
        <p class="muted">A name for this controller, which another estate answers if it is down.</p>
      </Card>
    );
  }
  const { name, timing } = front.settings;
  const remove = removal(
    "Remove the front door",
    "",
    "remove_front_door",
    () => api.remove_front_door({}),
    `The certificate of ${name} is erased, and no estate stands in. Its address record stays.`,
  );
  const aside = (
    <>
      <ActionButton small action={sharing()} />
      <Menu look="dots" label={`Actions for ${name}`} actions={[set, remove]} />
    </>
  );
  return (
    <Card title="Front door" aside={aside}>
      <Problem>{front.problem}</Problem>
      <Facts
        facts={{
          Name: name,
          "Points at": pointsAt(front.pointing),
          "Certified until": certified(front.valid_until),
          Moves: `After ${timing?.takeover_s} s of silence, and back after ${timing?.hand_back_s} s of answers`,
        }}
      />
      <Table
        label="Stand-ins"
        rows={front.shares}
        keyOf={(share) => share.id}
        columns={COLUMNS}
        empty={<p class="muted">It cannot move until you share it with an estate.</p>}
      />
    </Card>
  );
}
