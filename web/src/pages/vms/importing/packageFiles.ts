import type { SentDescriptor } from "../../../api/generated/records";
import { ApiError } from "../../../api/problem";
import { toBase64 } from "../../../text/base64";

const DESCRIPTOR = /(^|\/)(?!\._)[^/]*\.(ovf|vmx|vmtx)$/i;
const OVA = /\.ova$/i;
const DISK = /\.(vmdk|vhdx|qcow2|raw|img)$/i;
const BLOCK = 512;
const MAX_MEMBERS = 4096;
/** Just past the limit, so that the refusal is the API's. */
const MOST_READ = 4 * 1024 * 1024 + 1;

export const isImportable = (name: string) =>
  [OVA, DESCRIPTOR, DISK].some((kind) => kind.test(name));

export const isPackage = (name: string) => OVA.test(name) || DESCRIPTOR.test(name);

/** Of a disk in several files, the smallest is the one that lists the others. */
export function mainOf(files: File[]): File | undefined {
  const bySize = files.toSorted((a, b) => a.size - b.size);
  const found = [OVA, DESCRIPTOR, DISK].map((kind) => bySize.find(({ name }) => kind.test(name)));
  return found.find(Boolean) ?? files[0];
}

/** What lets the result be shown before any disk is sent. A bare disk has none. */
export async function descriptorOf(main: File): Promise<SentDescriptor | null> {
  if (OVA.test(main.name)) return inArchive(main);
  return DESCRIPTOR.test(main.name) ? packed(main.name, main) : null;
}

async function packed(name: string, content: Blob): Promise<SentDescriptor> {
  const stream = content.slice(0, MOST_READ).stream().pipeThrough(new CompressionStream("gzip"));
  return { name, data: toBase64(new Uint8Array(await new Response(stream).arrayBuffer())) };
}

/** Steps from header to header of a tar archive. */
async function inArchive(archive: File): Promise<SentDescriptor> {
  const decoder = new TextDecoder();
  let extended: string | undefined;
  for (let at = 0, seen = 0; seen < 2 * MAX_MEMBERS; seen++) {
    const header = new Uint8Array(await archive.slice(at, at + BLOCK).arrayBuffer());
    const text = (from: number, to: number) =>
      decoder.decode(header.subarray(from, to)).split("\0")[0]!;
    const stated =
      header[124] === 0x80
        ? header.subarray(125, 136).reduce((sum, byte) => sum * 256 + byte, 0)
        : parseInt(text(124, 136), 8);
    const size = Number(/ size=(\d+)\n/.exec(extended ?? "")?.[1] ?? stated);
    if (!(size >= 0)) break;
    const content = archive.slice(at + BLOCK, at + BLOCK + size);
    const kind = text(156, 157);
    const name = / path=(.*)\n/.exec(extended ?? "")?.[1] ?? text(0, 100);
    // These two kinds of header only say more of the next member.
    const more = /[Lx]/.test(kind) && (await content.slice(0, MOST_READ).text());
    if (more === false && DESCRIPTOR.test(name)) return packed(name, content);
    extended = more ? (kind === "L" ? ` path=${more.split("\0")[0]}\n` : more) : undefined;
    at += BLOCK + Math.ceil(size / BLOCK) * BLOCK;
  }
  throw new ApiError("invalid", `${archive.name} is not a tar archive with an .ovf file in it.`);
}
