// Packs recordings from a GPU into the fixture that the checks are tested on without one. It needs the zstd program.
//   node --import tsx test/gpu/pack-recordings.ts RECORDINGS_FOLDER
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { openCapture } from '../../electron/core/capture/open-capture.ts';
import { RecordType } from '../support/raw-stream.ts';
import { PACK_PATH, type PackedRun } from '../support/recorded-runs.ts';
import { checkedRuns, OTHER_RUNS } from './expected-findings.ts';

const HEADER_BYTES = 24;
const HOST_RECORDS = 1;

/** Leaves out the code of modules without symbols, which no check reads and which is mostly other people's. */
function withoutBlobs(stream: Buffer, blobs: ReadonlySet<number | undefined>): Buffer {
  const parts = [stream.subarray(0, HEADER_BYTES)];
  for (let at = HEADER_BYTES; at < stream.length; ) {
    const header = Buffer.from(stream.subarray(at, at + HEADER_BYTES));
    let body = stream.subarray(at + HEADER_BYTES, at + HEADER_BYTES + header.readUInt32LE(12));
    at += HEADER_BYTES + body.length;
    if (header.readUInt32LE(0) === HOST_RECORDS) {
      const kept = [];
      for (let rest = body; rest.length > 0; ) {
        const record = rest.subarray(0, Math.ceil(rest.readUInt32LE(4) / 8) * 8);
        if (record.readUInt32LE(0) !== RecordType.Blob || !blobs.has(record.readUInt32LE(8))) kept.push(record);
        rest = rest.subarray(record.length);
      }
      body = Buffer.concat(kept);
      header.writeUInt32LE(body.length, 12);
      if (body.length === 0) continue;
    }
    parts.push(header, body);
  }
  return Buffer.concat(parts);
}

/** Libraries' debug information names the folders that they were built in. */
function withoutForeignSources(key: string, value: { file?: string }): unknown {
  return key === 'source' && /^\/(?!usr\/)/.test(value?.file ?? '') ? undefined : value;
}

const folder = process.argv[2] ?? 'recordings';
const index: PackedRun[] = [];
const streams: Buffer[] = [];
for (const name of [...checkedRuns().map((run) => run.name), ...Object.keys(OTHER_RUNS)]) {
  if (!existsSync(join(folder, `${name}.symcap`))) {
    console.error(`Missing: ${name}`);
    process.exitCode = 1;
    continue;
  }
  const capture = openCapture(join(folder, `${name}.symcap`));
  const plain = capture.entities('module').filter(({ symbols }) => symbols.every(({ hidden }) => hidden));
  const raw = execFileSync('zstd', ['-dc', join(folder, `${name}.symraw`)], { maxBuffer: 2 ** 30 });
  const stream = withoutBlobs(raw, new Set(plain.map(({ blob }) => blob)));
  streams.push(stream);
  index.push({ name, streamBytes: stream.length, annotations: [...capture.annotations()], end: capture.status().end });
  capture.close();
}
const whole = Buffer.concat([Buffer.from(`${JSON.stringify(index, withoutForeignSources)}\n`), ...streams]);
const params = { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 10 };
const packed = brotliCompressSync(whole, { params });
writeFileSync(PACK_PATH, packed);
console.log(`${index.length} runs, ${whole.length} bytes, packed into ${packed.length}`);
