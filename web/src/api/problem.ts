import type { Problem } from "./generated/records";
import { machine } from "./role";

/** The code of a request that the controller never answered: it may or may not have been done. */
export const NO_ANSWER = "no-answer";

/** A failure, with one sentence for the operator and the API's stable code. */
export class ApiError extends Error {
  constructor(
    readonly code: string,
    detail: string,
  ) {
    super(detail);
  }

  /** The request field at fault, which an `invalid` problem names in backticks: `nfs.server`. */
  get field(): string | undefined {
    return this.code === "invalid" ? /`([\w.[\]]+)`/.exec(this.message)?.[1] : undefined;
  }
}

export function asApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof DOMException && ["NotReadableError", "NotFoundError"].includes(error.name)) {
    return new ApiError(
      "failed",
      "The file could not be read. It may have changed: choose it again.",
    );
  }
  reportError(error);
  return new ApiError("internal", `A fault in the web UI: ${String(error)}`);
}

export function noAnswer(changes: boolean): ApiError {
  const doubt = changes ? " It may have acted all the same: look at the tasks." : "";
  return new ApiError(NO_ANSWER, `The ${machine.peek()} did not answer.${doubt}`);
}

/** A reply's JSON, or the error that it stands for. A proxy's error page is no problem document. */
export function decodeReply(status: number, text: string): unknown {
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch {
    body = null;
  }
  if (status >= 200 && status < 300 && body !== null) return body;
  const { code, detail } = (body ?? {}) as Partial<Problem>;
  throw new ApiError(
    code ?? NO_ANSWER,
    detail ?? `The reply (HTTP ${status}) did not come from Moorage's API.`,
  );
}
