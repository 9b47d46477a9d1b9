import { Archive } from "lucide-preact";
import { Page } from "../../components/Page";
import { mayCall } from "../../state/permission";
import { Jobs } from "./Jobs";
import { Points } from "./Points";
import { Repositories } from "./Repositories";

export function BackupsPage() {
  const panels = {
    "Restore points": <Points />,
    ...(mayCall("list_backup_jobs") && { Jobs: <Jobs />, Repositories: <Repositories /> }),
  };
  return <Page icon={Archive} title="Backups" tabs={{ href: "/backups", panels }} />;
}
