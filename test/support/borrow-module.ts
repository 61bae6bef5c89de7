// Gives a sketch the code and types of a recorded module, since checks ask which kernels name which symbols.
import { AnnotationIndex, describeCubin } from '../../electron/core/binary/index.ts';
import { openCapture } from '../../electron/core/capture/open-capture.ts';
import type { Sketch, SketchKernel, SketchRegion } from './sketch.ts';

export interface BorrowedModule {
  id: number;
  set: number;
  symbol(name: string): SketchRegion;
  kernel(name: string): SketchKernel;
}

/** Reads the capture's first module with symbols. The result loads it into a sketch, as often as it is called. */
export async function borrowModule(
  capturePath: string,
): Promise<(sketch: Sketch, withTypes?: boolean) => BorrowedModule> {
  const capture = openCapture(capturePath);
  const recorded = capture.entities('module').find(({ symbols }) => symbols.some(({ hidden }) => !hidden));
  const cubin = Uint8Array.from(capture.blob(recorded?.blob ?? 0) ?? []);
  const annotations = new AnnotationIndex();
  annotations.update(capture.annotations());
  capture.close();
  const code = await describeCubin(cubin);
  const visible = recorded?.symbols.filter(({ hidden }) => !hidden) ?? [];
  const source = annotations.modules.get(recorded?.id ?? 0);

  return (sketch, withTypes = true) => {
    const sketches = Object.fromEntries(visible.map(({ name, space, sizeBytes }) => [name, { space, sizeBytes }]));
    const module = sketch.module(sketches, { blob: sketch.blob(cubin) });
    const symbol = (name: string) => module.symbols[name] ?? missing(name);
    const symbols = visible.map(({ id, name }) => ({
      ...source?.symbols.find((it) => it.id === id),
      id: symbol(name).id,
    }));
    if (withTypes) sketch.annotations.push({ ...source, module: module.id, symbols });
    for (const { elfName, initialBytes } of code.symbols) {
      if (elfName in sketches && initialBytes.some(Boolean)) sketch.write(symbol(elfName), initialBytes);
    }
    const kernel = (name: string) => {
      const { elfName, parameters } = code.kernels.find((it) => it.name === name) ?? missing(name);
      return sketch.kernel(elfName, module, { parameters: parameters.map((it) => [it.offsetBytes, it.sizeBytes]) });
    };
    return { id: module.id, set: module.set, symbol, kernel };
  };
}

function missing(name: string): never {
  throw new Error(`The module has nothing called ${name}`);
}
