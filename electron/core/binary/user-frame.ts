// Tells the frames of CUDA, its headers and nvcc's stubs from the user's own.
import { basename } from 'node:path';
import type { Frame } from './annotations.ts';
import { displayName } from './names.ts';

const CUDA_LIBRARY = /^lib(cuda|cudart|cupti|nvidia-[\w-]+|symscope[\w-]*)[.-]/;
const CUDA_INTERNAL = /^(__cuda|libcudart_static|cudart::|__device_stub_|__sti____cuda|__nv_)|__wrapper__device_stub_/;
const CUDA_LIBRARY_SCOPE = /^(thrust|cub|cuda::(std|__\w+))::/;
/** Users name their own helpers so too, so this counts only where no source file tells. */
const CUDA_CALL =
  /^cuda(Launch|Mem|Malloc|Free|Get|Set|Device|Stream|Event|Graph|Host|Func|Library|Peek|Pointer|Occupancy)/;
const CUDA_HEADER =
  /(^|\/)(cuda_runtime\.h|cuda_runtime_api\.h|[^/]*\.cudafe1\.(stub\.c|cpp))$|\/include\/(crt|cccl|thrust|cub|cuda)\//;
const STUB = /__device_stub_(\w+)/;

function isCudaFrame(frame: Frame, imagePath: string): boolean {
  const name = frame.function ?? '';
  if (CUDA_LIBRARY.test(basename(imagePath)) || CUDA_INTERNAL.test(name) || CUDA_LIBRARY_SCOPE.test(name)) return true;
  return frame.source ? CUDA_HEADER.test(frame.source.file) : CUDA_CALL.test(name);
}

/** A launch goes through a generated host function that has the kernel's own name and line. */
function isKernelStandIn(frame: Frame, callee: Frame | undefined, kernelNames: ReadonlySet<string>): boolean {
  // Without debug information, a stub that was inlined leaves no frame.
  if (!frame.source && kernelNames.has(frame.function ?? '')) return true;
  const launched = STUB.exec(callee?.function ?? '')?.[1];
  if (launched === undefined || frame.function === undefined) return false;
  const plain = (name: string): string => name.replace(/<.*/, '').replace(/.*::/, '');
  // The stub's name ends in the kernel's mangled name, also where the kernel is `extern "C"`.
  return plain(displayName(launched)) === plain(frame.function);
}

/** The index of the innermost frame that is the user's. Frames without a name cannot be told, and are passed over. */
export function findUserFrame(
  frames: readonly Frame[],
  pathOf: (image: number) => string,
  kernelNames: ReadonlySet<string>,
): number | undefined {
  const index = frames.findIndex(
    (frame, at) =>
      (frame.function !== undefined || frame.source !== undefined) &&
      !isCudaFrame(frame, pathOf(frame.image)) &&
      !isKernelStandIn(frame, frames[at - 1], kernelNames),
  );
  // In a stripped program the first frames with names are the C library's, outside `main`.
  const isStartUp = /^(__libc_start|_start$|start_thread$|_*clone3?$)/.test(frames[index]?.function ?? '');
  return index < 0 || isStartUp ? undefined : index;
}
