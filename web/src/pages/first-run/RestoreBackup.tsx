import { useState } from "preact/hooks";
import { api, upload } from "../../api/client";
import type { Restored } from "../../api/generated/records";
import { Button } from "../../components/Button";
import { Verbatim } from "../../components/Card";
import { TextField } from "../../components/Field";
import { Fields, useSubmission } from "../../components/Form";
import { Progress } from "../../components/Meter";
import { Notice } from "../../components/Notice";
import { FileField, useTransfer } from "../../components/Upload";
import { stoppable } from "../../state/transfer";
import { moment } from "../../text/times";
import { count } from "../../text/units";
import { Entrance } from "../access/Entrance";

export function RestoreBackup({ onBack }: { onBack: () => void }) {
  const [proof, setProof] = useState("");
  const [passphrase, setPassphrase] = useState("");
  const [file, setFile] = useState<File>();
  const [restored, setRestored] = useState<Restored>();
  const { sent, run } = useTransfer();
  const { busy, error, submit } = useSubmission("Restore", async () => {
    if (!file) return;
    const ticket = await api.begin_restore({
      appliance_password: proof,
      passphrase,
      size_bytes: file.size,
    });
    await run((onSent) =>
      stoppable((stop) => upload("send_backup", ticket, file, onSent, stop).then(setRestored)),
    );
  });

  if (restored) return <Restarting restored={restored} />;
  return (
    <Entrance
      wide
      title="Restore a backup"
      subtitle="This controller takes the place of the one that made it. VMs go on running."
      onSubmit={submit}
    >
      <Fields error={error}>
        <TextField
          name="appliance_password"
          label="Appliance's admin password"
          hint="The one set at this machine's console. It shows that the machine is yours."
          secret
          value={proof}
          onChange={setProof}
        />
        <FileField
          hint="To get one from a host's datastore, run: moorage controller backup rescue HOST"
          disabled={busy}
          onChange={setFile}
        />
        <TextField
          name="passphrase"
          label="Passphrase"
          hint="The one that the backup was made with."
          secret
          value={passphrase}
          onChange={setPassphrase}
        />
        {file && sent !== null && (
          <div class="field">
            <Progress label="Sent" percent={(100 * sent) / Math.max(1, file.size)} />
            <small>{sent < file.size ? "Sending." : "Checking."} Nothing has changed yet.</small>
          </div>
        )}
      </Fields>
      <footer>
        <Button tone="quiet" disabledBecause={busy && "Wait for the restore."} onClick={onBack}>
          Back
        </Button>
        <Button submit tone="primary" busy={busy}>
          Restore
        </Button>
      </footer>
    </Entrance>
  );
}

function Restarting({ restored }: { restored: Restored }) {
  return (
    <Entrance wide title="The backup is restored" onSubmit={() => location.reload()}>
      <Notice tone="good">
        The backup of {moment(restored.made_at)} knows {count(restored.hosts, "host")}.
      </Notice>
      <p>
        The controller is restarting with the certificate from the backup, so your browser may ask
        about it again. Then sign in as you did before. Its SHA-256 fingerprint is:
      </p>
      <Verbatim label="Fingerprint">{restored.fingerprint}</Verbatim>
      <footer>
        <Button submit tone="primary">
          Reload
        </Button>
      </footer>
    </Entrance>
  );
}
