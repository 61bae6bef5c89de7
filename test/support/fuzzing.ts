import { crc32 } from 'node:zlib';
import { BlockFile } from '../../electron/core/capture/block-file.ts';
import { BLOCK_MAGIC } from '../../electron/core/capture/format.ts';
import { u32 } from './sketch.ts';

/** For fast-check. SYMSCOPE_FUZZ_ROUNDS and SYMSCOPE_FUZZ_SEED give a longer or different run. */
export function fuzzOptions(usualRounds: number) {
  const { SYMSCOPE_FUZZ_ROUNDS, SYMSCOPE_FUZZ_SEED } = process.env;
  return { numRuns: Number(SYMSCOPE_FUZZ_ROUNDS ?? usualRounds), seed: Number(SYMSCOPE_FUZZ_SEED ?? 1) };
}

export interface BlockParts {
  type: number;
  summary: Uint8Array;
  payload: Uint8Array;
}

export function takeApart(path: string): BlockParts[] {
  const file = new BlockFile(path);
  const parts = file
    .newBlocks()
    .map(({ block, summary }) => ({ type: block.type, summary, payload: file.read(block, (payload) => payload) }));
  file.close();
  return parts;
}

/** A zstd frame of one uncompressed block, without a checksum. */
function plainFrame(payload: Uint8Array) {
  const blockHeader = u32((payload.length << 3) | 1).subarray(0, 3);
  return Buffer.concat([u32(0xfd2fb528), Uint8Array.of(0xa0), u32(payload.length), blockHeader, payload]);
}

export interface Edit {
  part: number;
  inSummary: boolean;
  at: number;
  byte: number;
}

/** A capture whose checksums all hold, whatever the edits have made of its contents. */
export function putTogether(fileHeader: Uint8Array, parts: BlockParts[], edits: Edit[] = []) {
  const edited = parts.map(({ type, summary, payload }) => ({
    type,
    summary: Uint8Array.from(summary),
    payload: Uint8Array.from(payload),
  }));
  for (const { part, inSummary, at, byte } of edits) {
    const target = edited[part % edited.length]?.[inSummary ? 'summary' : 'payload'];
    if (target?.length) target[at % target.length] = byte;
  }
  return edited.reduce<Uint8Array>((before, { type, summary, payload }) => {
    const frame = plainFrame(payload);
    const covered = Buffer.concat([u32(type, summary.length, frame.length, payload.length), summary]);
    return Buffer.concat([before, BLOCK_MAGIC, u32(crc32(covered, before.length)), covered, frame]);
  }, fileHeader);
}
