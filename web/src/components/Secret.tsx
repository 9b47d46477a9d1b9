import { Check, Copy } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Action } from "./action";
import { ActionButton, Button } from "./Button";
import { Verbatim } from "./Card";
import { closeDialog, Dialog } from "./Dialog";
import { Notice } from "./Notice";

interface Props {
  title: string;
  warning: string;
  label: string;
  text: string;
  extraButton?: ComponentChildren;
  children?: ComponentChildren;
}

/** Hands the operator something to keep: a token, a key, an invitation. */
export function SecretDialog({ title, warning, label, text, extraButton, children }: Props) {
  const buttons = (
    <>
      {extraButton}
      <CopyButton text={text} />
      <Button tone="primary" onClick={closeDialog}>
        Done
      </Button>
    </>
  );
  return (
    <Dialog title={title} buttons={buttons}>
      <Notice tone="warning">{warning}</Notice>
      <Verbatim label={label}>{text}</Verbatim>
      {children}
    </Dialog>
  );
}

function CopyButton({ text }: { text: string }) {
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
