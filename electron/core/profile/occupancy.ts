// How many of a kernel's blocks fit on a multiprocessor at once.
import type { LaunchConfiguration } from '../../api/index.ts';
import type { ContextEntity } from '../capture/entities.ts';

const WARP_THREADS = 32;
/** A warp takes its registers in units of this many, all from one of the multiprocessor's partitions. */
const REGISTER_UNIT = 256;
const PARTITIONS = 4;

type Occupancy = NonNullable<LaunchConfiguration['occupancy']>;

export type GpuLimits = Pick<
  ContextEntity,
  'sm' | 'maxThreadsPerSm' | 'maxBlocksPerSm' | 'registersPerSm' | 'sharedBytesPerSm' | 'reservedSharedBytesPerBlock'
>;

function roundUp(value: number, unit: number): number {
  return Math.ceil(value / unit) * unit;
}

export function occupancy(
  gpu: GpuLimits,
  blockThreads: number,
  registers: number,
  sharedBytes: number,
): Occupancy | null {
  const maxWarps = Math.floor(gpu.maxThreadsPerSm / WARP_THREADS);
  const blockWarps = Math.ceil(blockThreads / WARP_THREADS);
  if (!(maxWarps && blockWarps && gpu.maxBlocksPerSm && gpu.registersPerSm && gpu.sharedBytesPerSm)) return null;
  const partitionWarps = Math.floor(gpu.registersPerSm / PARTITIONS / roundUp(registers * WARP_THREADS, REGISTER_UNIT));
  const blockSharedBytes = roundUp(sharedBytes + gpu.reservedSharedBytesPerBlock, gpu.sm >= 80 ? 128 : 256);
  const limits: [Occupancy['limitedBy'], number][] = [
    ['warps', Math.floor(maxWarps / blockWarps)],
    ['blocks', gpu.maxBlocksPerSm],
    ['registers', Math.floor((partitionWarps * PARTITIONS) / blockWarps)],
    ['sharedMemory', Math.floor(gpu.sharedBytesPerSm / blockSharedBytes)],
  ];
  const [limitedBy, blocksPerSm] = limits.reduce((least, limit) => (limit[1] < least[1] ? limit : least));
  return { theoretical: (blocksPerSm * blockWarps) / maxWarps, blocksPerSm, limitedBy };
}
