import type { Estate } from "../../api/generated/records";
import { Notice } from "../../components/Notice";
import { Status } from "../../components/Status";
import { moment } from "../../text/times";
import { Warnings } from "./consent";

export function Standing({ estate }: { estate: Estate }) {
  return estate.silent ? (
    <Status label="Silent" tone="bad" />
  ) : (
    <Status label="Answers" tone="good" />
  );
}

export function EstateNotices({ estate }: { estate: Estate }) {
  const { name, silent, heard_at, warnings } = estate;
  return (
    <>
      {silent && (
        <Notice tone="bad" title={`The controller of ${name} is silent`}>
          {silent.detail}{" "}
          {heard_at && `What is shown here is as it last answered: ${moment(heard_at)}.`}
        </Notice>
      )}
      <Warnings warnings={warnings} />
    </>
  );
}
