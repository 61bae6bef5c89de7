/** What /proc and nvidia-smi say of other processes. Nothing here disturbs them. */
import { execFile } from 'node:child_process';
import { closeSync, existsSync, openSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { userInfo } from 'node:os';
import { promisify } from 'node:util';
import { DRIVER_LIBRARY } from './cuda.ts';
import { AGENT_FILE } from './paths.ts';

const STANDBY_PREFIX = '@symscope-standby-';
const CUPTI_THREAD = 'cupti';
const RECORDING_THREAD = 'symscope-record';
const QUERY_LIMIT_MS = 5000;

export interface ProcessInfo {
  pid: number;
  uid: number;
  command: string[];
  isStopped: boolean;
  /** 0 if nothing traces it. */
  tracerPid: number;
  /** Undefined where its memory map is not ours to read. */
  hasDriver: boolean | undefined;
  /** The agent that it has loaded already. */
  agentPath: string | undefined;
}

export interface GpuUse {
  gpus: string[];
  memoryBytes: number | null;
}

function attempt<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export class ProcessTable {
  readonly #root: string;

  constructor(root = '/proc') {
    this.#root = root;
  }

  pids(): number[] {
    return readdirSync(this.#root)
      .filter((name) => /^\d+$/.test(name))
      .map(Number);
  }

  /** Undefined if it has ended, or if the id is only a thread's. */
  info(pid: number): ProcessInfo | undefined {
    const status = this.#text(`${pid}/status`) ?? '';
    const field = (name: string): string => new RegExp(`^${name}:\\s*(.*)$`, 'm').exec(status)?.[1] ?? '';
    if (Number(field('Tgid')) !== pid || /^[ZX]/.test(field('State'))) return undefined;
    const maps = this.#text(`${pid}/maps`);
    const command = (this.#text(`${pid}/cmdline`) ?? '').replace(/\0+$/, '');
    const agentLine = maps?.includes(AGENT_FILE) ? maps.split('\n').find((it) => it.includes(`/${AGENT_FILE}`)) : '';
    return {
      pid,
      uid: Number(field('Uid').split(/\s+/)[1]),
      command: command === '' ? [field('Name')] : command.split('\0'),
      isStopped: /^t/i.test(field('State')),
      tracerPid: Number(field('TracerPid')),
      hasDriver: maps?.includes('/libcuda.so'),
      agentPath: agentLine ? agentLine.slice(agentLine.indexOf('/')).replace(/ \(deleted\)$/, '') : undefined,
    };
  }

  hasEnded(pid: number): boolean {
    return !/^State:\s*[^ZX\s]/m.test(this.#text(`${pid}/status`) ?? '');
  }

  /** Or has ended. A process gives up its memory first, and can then take seconds to give up the GPU. */
  isEnding(pid: number): boolean {
    return !/^VmSize:\s*[1-9]/m.test(this.#text(`${pid}/status`) ?? '');
  }

  isRecorded(pid: number): boolean {
    return this.#hasThread(pid, RECORDING_THREAD);
  }

  /** An earlier recording started CUPTI, and nothing has shut it down since. */
  hasOurCupti(pid: number): boolean {
    return this.#hasThread(pid, CUPTI_THREAD);
  }

  #hasThread(pid: number, name: string): boolean {
    return this.#list(`${pid}/task`).some((id) => this.#text(`${pid}/task/${id}/comm`)?.trim() === name);
  }

  /** Among its own descriptors, so that no other process can pose as it. */
  standbySocket(pid: number): string | undefined {
    const open = new Set(this.#descriptors(pid));
    const sockets = (this.#text(`${pid}/net/unix`) ?? '').split('\n').map((line) => line.trim().split(/\s+/));
    return sockets.find((row) => row[7]?.startsWith(STANDBY_PREFIX) && open.has(`socket:[${row[6]}]`))?.[7];
  }

  /** The recorder's socket is abstract, so the two must share a network. */
  isInOtherNetwork(pid: number): boolean {
    return this.#sharesNamespace(pid, 'net') === false;
  }

  /**
   * The libcuda through which to ask about the process: its own, since a job may use a forward-compatible one.
   * A path that a container names, or whose file has been replaced, is not the file to load here.
   */
  driverFor(pid: number): string {
    const own = /^[^/\n]*(\/.*\/libcuda\.so[.\d]*)$/m.exec(this.#text(`${pid}/maps`) ?? '')?.[1];
    return own && this.#sharesNamespace(pid, 'mnt') ? own : DRIVER_LIBRARY;
  }

  canSee(pid: number, path: string): boolean {
    return !existsSync(`${this.#root}/${pid}/root`) || existsSync(`${this.#root}/${pid}/root${path}`);
  }

  /** Opening its memory takes the same right as tracing it. */
  mayTrace(pid: number): boolean {
    const fd = attempt(() => openSync(`${this.#root}/${pid}/mem`, 'r'));
    if (fd !== undefined) closeSync(fd);
    return fd !== undefined;
  }

  /** 0 where there is no Yama. */
  ptraceScope(): number {
    return Number(this.#text('sys/kernel/yama/ptrace_scope') ?? 0);
  }

  /** For where nvidia-smi is missing, or knows the process by another id, as in a container. */
  openGpus(pid: number): string[] {
    return [...new Set(this.#descriptors(pid).flatMap((path) => /^\/dev\/(nvidia\d+)$/.exec(path)?.[1] ?? []))].sort();
  }

  /** Undefined if that cannot be seen. */
  #sharesNamespace(pid: number, kind: 'net' | 'mnt'): boolean | undefined {
    const [its, ours] = [pid, 'self'].map((name) => attempt(() => readlinkSync(`${this.#root}/${name}/ns/${kind}`)));
    return its === undefined || ours === undefined ? undefined : its === ours;
  }

  #descriptors(pid: number): string[] {
    return this.#list(`${pid}/fd`).flatMap((fd) => attempt(() => readlinkSync(`${this.#root}/${pid}/fd/${fd}`)) ?? []);
  }

  #list(folder: string): string[] {
    return attempt(() => readdirSync(`${this.#root}/${folder}`)) ?? [];
  }

  #text(file: string): string | undefined {
    return attempt(() => readFileSync(`${this.#root}/${file}`, 'utf8'));
  }
}

export function userName(uid: number): string {
  const own = attempt(() => userInfo());
  if (own?.uid === uid) return own.username;
  const accounts = (attempt(() => readFileSync('/etc/passwd', 'utf8')) ?? '').split('\n').map((it) => it.split(':'));
  return accounts.find((account) => account[2] === String(uid))?.[0] ?? String(uid);
}

async function query(what: string): Promise<string[][]> {
  const answer = promisify(execFile)('nvidia-smi', [what, '--format=csv,noheader,nounits'], {
    timeout: QUERY_LIMIT_MS,
  });
  const { stdout } = await answer.catch(() => ({ stdout: '' }));
  return stdout.split('\n').flatMap((line) => (line.includes(',') ? [line.split(',').map((it) => it.trim())] : []));
}

/** By process id. Empty without nvidia-smi. */
export async function gpuUse(): Promise<Map<number, GpuUse>> {
  const [gpus, programs] = await Promise.all([
    query('--query-gpu=uuid,index,name'),
    query('--query-compute-apps=pid,gpu_uuid,used_memory'),
  ]);
  const names = new Map(gpus.map(([uuid, index, name]) => [uuid, `${index}: ${name}`]));
  const uses = new Map<number, GpuUse>();
  for (const [pid, uuid = '', mebibytes = ''] of programs) {
    const use = uses.get(Number(pid)) ?? { gpus: [], memoryBytes: null };
    use.gpus.push(names.get(uuid) ?? uuid);
    if (/^\d+$/.test(mebibytes)) use.memoryBytes = (use.memoryBytes ?? 0) + Number(mebibytes) * 2 ** 20;
    uses.set(Number(pid), use);
  }
  return uses;
}
