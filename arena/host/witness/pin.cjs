// Node loads this through NODE_OPTIONS. A .env file that overrides these variables would lead the
// application past Arena.
const pinned = new Set(JSON.parse(process.env.ARENA_WITNESS ?? "{}").pinned);
process.env = new Proxy(process.env, {
  set(variables, name, value) {
    if (!pinned.has(name)) variables[name] = value;
    return true;
  },
});
