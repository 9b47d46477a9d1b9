import { useState } from "preact/hooks";
import { api, upload } from "../../api/client";
import type { RolloutCheck } from "../../api/generated/records";
import { Button } from "../../components/Button";
import { openDialog } from "../../components/Dialog";
import { Checkbox } from "../../components/Field";
import { Findings } from "../../components/Findings";
import { FormDialog } from "../../components/Form";
import { Notice } from "../../components/Notice";
import { Sentences } from "../../components/Sentences";
import { Refresh, Taken } from "../../components/Snapshot";
import { FileField, SentSoFar, useTransfer } from "../../components/Upload";
import { useSnapshot } from "../../state/snapshot";
import { noteTasks } from "../../state/tasks";
import { stoppable } from "../../state/transfer";
import { refuseOversized } from "../updates/updatable";

export function UploadIso({ id, uploaded }: { id: string; uploaded: string | null }) {
  const [file, setFile] = useState<File>();
  const [received, setReceived] = useState(false);
  const { sent, run, stopButton } = useTransfer();

  async function send() {
    if (!file) return;
    refuseOversized(file);
    const request = { id, size_bytes: file.size };
    await run((onSent) =>
      stoppable((stop) => upload("upload_cluster_update", request, file, onSent, stop)),
    );
    setReceived(true);
  }

  if (received) return <StartRollout id={id} />;
  const reuse = uploaded && (
    <Button onClick={() => openDialog(<StartRollout id={id} />)}>
      Use the uploaded {uploaded}
    </Button>
  );
  return (
    <FormDialog
      title="Update the cluster"
      verb="Upload and check"
      operation="upload_cluster_update"
      extraButton={stopButton || reuse}
      staysOpen
      wide
      onSubmit={send}
    >
      <p>The ISO is uploaded once, and checked against every member. No host is touched yet.</p>
      <FileField hint="A signed host ISO." disabled={sent !== null} onChange={setFile} />
      {file && sent !== null && <SentSoFar file={file} sent={sent} then="Checking…" />}
    </FormDialog>
  );
}

export function StartRollout({ id, back = false }: { id: string; back?: boolean }) {
  const [moveBack, setMoveBack] = useState(true);
  const check = useSnapshot((stop) => api.check_rollout({ id, back }, stop), [id, back]);
  const operation = back ? "roll_back_cluster" : "update_cluster";
  const version = check.data?.version;
  const start = async () => noteTasks([await api[operation]({ id, version, move_back: moveBack })]);
  return (
    <FormDialog
      title={back ? "Roll the cluster back" : "Update the cluster"}
      verb={back ? "Roll back" : "Start the update"}
      operation={operation}
      danger={back}
      blocked={
        check.data
          ? check.data.reasons.length > 0 && "The check found reasons against it."
          : "It has not been checked."
      }
      extraButton={<Refresh snapshot={check} />}
      wide
      onSubmit={start}
    >
      <Taken snapshot={check} waiting="Checking every member…">
        {(found) => <Checked {...found} />}
      </Taken>
      <Checkbox
        label="Move each host's VMs back to it afterwards"
        value={moveBack}
        onChange={setMoveBack}
      />
    </FormDialog>
  );
}

function Checked({ reasons, warnings, hosts }: RolloutCheck) {
  const turns = hosts.map(({ host_id, host, from_version, to_version }) => ({
    key: host_id,
    title: host,
    verdict: `${from_version} to ${to_version}`,
    sentences: [],
  }));
  return (
    <div class="stack">
      {reasons.length > 0 ? (
        <Notice tone="bad" title="It cannot start">
          <Sentences of={reasons} />
        </Notice>
      ) : (
        <p>
          In this order, each host is emptied by live migration, rebooted, checked and returned to
          service. If one fails, the others are left as they are.
        </p>
      )}
      <Findings label="Hosts in turn" of={turns} />
      <Sentences tone="warning" of={warnings} />
    </div>
  );
}
