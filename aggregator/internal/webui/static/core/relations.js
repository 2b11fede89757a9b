// The tables and views that there are.
import { records } from "./api.js";

/**
 * `kind` is "table" or "view". The rest are columns of daybreak.tables and daybreak.views.
 * @typedef {Record<"kind" | "schema" | "name" | "origin" | "state" | "rows" | "bytes" | "problem" | "remedy", string>} Listed
 */

/** A subquery that has a Listed for each. */
export const everyRelation = `(
  select 'view' as kind, schema, name, origin, state, rows, bytes, problem, remedy from daybreak.views
  union all
  select 'table', schema, name, 'source', state, rows, bytes, problem, remedy from daybreak.tables) relations`;

/**
 * Returns the relations that clauses such as WHERE and ORDER BY choose.
 * @param {string} clauses
 * @param {Parameters<typeof records>[1]} options
 */
export async function listRelations(clauses, options) {
  return /** @type {Listed[]} */ (await records(`select * from ${everyRelation} ${clauses}`, options));
}

/**
 * How a state is coloured.
 * @param {string} state
 */
export function toneOf(state) {
  if (state === "live") return "good";
  if (state === "copying" || state === "building") return "busy";
  return ["left out", "sink only", "not taken over", "not loaded"].includes(state) ? "idle" : "bad";
}
