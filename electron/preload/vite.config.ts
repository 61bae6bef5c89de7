import { defineConfig } from 'vite';

export default defineConfig({
  root: import.meta.dirname,
  ssr: { noExternal: true, external: ['electron'] },
  build: {
    ssr: 'preload.ts',
    target: 'node20',
    outDir: '../../dist/preload',
    emptyOutDir: true,
    // A sandboxed preload script cannot be an ES module.
    rolldownOptions: { output: { format: 'cjs', entryFileNames: 'preload.cjs' } },
  },
});
