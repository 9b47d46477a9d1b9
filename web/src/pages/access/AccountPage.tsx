import { KeyRound, UserRound } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, session } from "../../api/client";
import { machine, standalone } from "../../api/role";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { openDialog } from "../../components/Dialog";
import { SelectField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Page } from "../../components/Page";
import { theme } from "../../state/preferences";
import { reportSuccess } from "../../state/toasts";
import { capitalised } from "../../text/units";
import { Sessions } from "../people/Sessions";
import { SecondFactor } from "../sign-in/SecondFactor";
import { useNewPassword } from "./newPassword";
import { Tokens } from "./Tokens";

export function AccountPage() {
  const licences = document.querySelector<HTMLLinkElement>("link[rel=license]")?.href;
  const atHome = !session.value?.standing_in_for;
  const changePassword = (
    <ActionButton
      action={{
        label: "Change password…",
        icon: KeyRound,
        operation: "change_password",
        run: () => openDialog(<ChangePassword />),
      }}
    />
  );
  return (
    <Page icon={UserRound} title="Account" actions={changePassword}>
      <div class="columns">
        <Card title="Session">
          <Facts
            facts={{
              "Signed in as": session.value?.username,
              [capitalised(machine.value)]: `Moorage ${session.value?.version} at ${location.host}`,
              "Open source": (
                <a href={licences} target="_blank" rel="noreferrer">
                  Licences of the bundled packages
                </a>
              ),
            }}
          />
        </Card>
        <Card title="Appearance">
          <SelectField
            name="theme"
            label="Theme"
            hint="Kept in this browser."
            choices={[
              { value: "system", label: "Follow the system" },
              { value: "light", label: "Light" },
              { value: "dark", label: "Dark" },
            ]}
            value={theme.value}
            onChange={(chosen) => (theme.value = chosen)}
          />
        </Card>
      </div>
      {atHome && !standalone.value && <SecondFactor />}
      {atHome && !standalone.value && <Sessions />}
      {atHome && <Tokens />}
    </Page>
  );
}

function ChangePassword() {
  const [password, setPassword] = useState("");
  const chosen = useNewPassword("new_password");

  async function change() {
    await api.change_password({ password, new_password: chosen.confirmed() });
    reportSuccess("The password was changed");
  }

  return (
    <FormDialog
      title="Change password"
      verb="Change password"
      operation="change_password"
      onSubmit={change}
    >
      <p>Every other browser that is signed in to this account will be signed out.</p>
      <TextField
        name="password"
        label="Present password"
        secret
        autocomplete="current-password"
        value={password}
        onChange={setPassword}
      />
      {chosen.fields}
    </FormDialog>
  );
}
