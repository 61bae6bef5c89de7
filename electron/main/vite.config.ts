import { defineConfig } from 'vite';

export default defineConfig({
  root: import.meta.dirname,
  ssr: { noExternal: true, external: ['electron'] },
  build: {
    ssr: 'main.ts',
    target: 'node20',
    outDir: '../../dist/main',
    emptyOutDir: true,
    sourcemap: true,
  },
});
