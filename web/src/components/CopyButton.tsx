import { Check, Copy } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Action } from "./action";
import { ActionButton } from "./Button";

/** For a dialog that shows the text verbatim. */
export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  const copy: Action = {
    label: copied ? "Copied" : "Copy",
    icon: copied ? Check : Copy,
    run: () =>
      navigator.clipboard.writeText(text).then(
        () => setCopied(true),
        // Where the browser refuses, the keyboard can still copy it.
        () => getSelection()?.selectAllChildren(document.querySelector(".dialog .verbatim")!),
      ),
  };
  return <ActionButton action={copy} />;
}
