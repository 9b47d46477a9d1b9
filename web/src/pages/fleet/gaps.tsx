import type { Gap } from "../../api/generated/records";
import { byName, Select } from "../../components/Field";
import { Notice } from "../../components/Notice";
import { fleet } from "../../state/fleet";
import { query, setQuery } from "../../state/location";
import "./gaps.css";

/** What a list or a search may lack. */
export function Gaps({ of }: { of: Gap[] }) {
  if (of.length === 0) return null;
  return (
    <div class="gaps">
      <Notice tone="warning" title="This may be incomplete">
        {of.map(({ estate, detail }, index) => (
          <div key={index}>
            <bdi>{estate}</bdi>: {detail}
          </div>
        ))}
      </Notice>
    </div>
  );
}

/** The banner of the estates that do not answer, wholly or in part. */
export function SilentEstates() {
  const silent = fleet.value.estates.filter(({ silences }) => silences.length > 0);
  if (silent.length === 0) return null;
  return (
    <Notice tone="warning">
      <div class="silent-estates" role="status" aria-label="Silent estates">
        {silent.map(({ id, name, silences }) => (
          <div key={id}>
            <strong>
              The estate <bdi>{name}</bdi> is not answering in full.
            </strong>{" "}
            {silences.join(" ")}
          </div>
        ))}
      </div>
    </Notice>
  );
}

/** The estate that the address narrows a list to. One that is not joined is ignored. */
export const estateAsked = () =>
  fleet.value.estates.find(({ id }) => id === query.value.get("estate"))?.id;

export function EstateFilter() {
  const choices = fleet.value.estates.map(byName);
  return (
    <Select
      aria-label="Estate"
      choices={[{ value: "", label: "All estates" }, ...choices]}
      value={estateAsked() ?? ""}
      onChange={(estate) => setQuery({ estate, offset: "" })}
    />
  );
}

export const ESTATE_COLUMN = {
  title: "Estate",
  width: 110,
  cell: ({ estate }: { estate?: string }) => <bdi title={estate}>{estate}</bdi>,
};
