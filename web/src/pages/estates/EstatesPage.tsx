import { Globe, Mail } from "lucide-preact";
import { api, readAll } from "../../api/client";
import type { Estate, Invitation } from "../../api/generated/records";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { textColumn } from "../../components/columns";
import { Listing } from "../../components/Listing";
import type { ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { removal } from "../../components/removal";
import { mayCall } from "../../state/permission";
import { useReading } from "../../state/reading";
import { moment } from "../../text/times";
import { Doors } from "../doors/Doors";
import { ReachHolders } from "../far/ReachHolders";
import { Mesh } from "../mesh/Mesh";
import { actionsOf, editOwn } from "./actions";
import { describeConsent, Warnings } from "./consent";
import { invite, join } from "./joining";
import { Standing } from "./Standing";

const COLUMNS: ListColumn<Estate>[] = [
  {
    title: "Name",
    value: ({ name }) => name,
    cell: ({ id, name }) => (
      <a href={`/estates/${id}`} title={name}>
        <bdi>{name}</bdi>
      </a>
    ),
  },
  { title: "Controller", width: 130, cell: (estate) => <Standing estate={estate} /> },
  textColumn("Address", ({ address }) => address),
  { title: "Hosts", width: 70, cell: ({ nodes }) => nodes.length - 1 },
  textColumn("Both consent to", ({ agreed }) => describeConsent(agreed)),
];

export function EstatesPage() {
  const panels = {
    Joined: <Joined />,
    ...(mayCall("get_reach") && { Reach: <ReachHolders /> }),
    Mesh: <Mesh />,
    ...(mayCall("get_doors") && { Doors: <Doors /> }),
  };
  const actions = [invite, join].map((each) => <ActionButton key={each.label} action={each} />);
  return (
    <Page icon={Globe} title="Estates" actions={actions} tabs={{ href: "/estates", panels }} />
  );
}

function Joined() {
  const own = useReading(() => api.get_own_estate({}), []);
  const estates = useReading(() => readAll(api.list_estates), []);
  const warnings = (estates.data ?? []).flatMap(({ name, warnings }) =>
    warnings.map((each) => `${name}: ${each}`),
  );
  return (
    <>
      <Warnings warnings={warnings} />
      <Listing<Estate>
        title="Joined estates"
        icon={Globe}
        advice="To see and run another controller's VMs from here, invite it, or join with its invitation."
        reading={estates}
        columns={COLUMNS}
        nameOf={({ name }) => name}
        actionsOf={actionsOf}
      />
      {mayCall("list_invitations") && <Invitations />}
      <Loaded reading={own}>
        {(own) => (
          <Card title="This estate" aside={<ActionButton small action={editOwn(own)} />}>
            <Facts
              facts={{
                Name: <bdi>{own.name}</bdi>,
                Address: own.advertised ? `${own.address} (advertised)` : own.address || "Unknown",
                ID: <code>{own.id}</code>,
              }}
            />
          </Card>
        )}
      </Loaded>
    </>
  );
}

function Invitations() {
  const reading = useReading(() => readAll(api.list_invitations), []);
  if (!reading.data?.length && !reading.error) return null;
  return (
    <Listing<Invitation>
      title="Open invitations"
      icon={Mail}
      reading={reading}
      columns={[
        textColumn("Made by", ({ made_by }) => made_by),
        textColumn("Consents to", ({ consent }) => describeConsent(consent)),
        textColumn("Leads to", ({ address }) => address),
        { title: "Expires", width: 200, cell: ({ expires_at }) => moment(expires_at) },
      ]}
      nameOf={({ made_by }) => `the invitation by ${made_by}`}
      actionsOf={({ id }) => [
        removal(
          "Withdraw",
          "invitation",
          "withdraw_invitation",
          () => api.withdraw_invitation({ id }),
          "No estate can join with it from now on.",
        ),
      ]}
    />
  );
}
