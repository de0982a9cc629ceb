// The models that a goal uses: the worker, the reviewer and the fallback.
import type { Api, Model } from "@earendil-works/pi-ai";
import { type ExtensionContext, resolveCliModel } from "@earendil-works/pi-coding-agent";
import type { ProviderFailure } from "../../goal/outage.ts";
import { getModelRuntime } from "../host/internals.ts";
import type { Using } from "./parts.ts";

async function withCredentials({ modelRegistry }: ExtensionContext, model: Model<Api>): Promise<Model<Api>> {
  if (modelRegistry.hasConfiguredAuth(model) || (await modelRegistry.getProviderAuth(model.provider))) return model;
  throw new Error(`There is no API key for the model ${formatModel(model)}. Use /login, or set the provider's key.`);
}

export async function requireSessionModel(ctx: ExtensionContext): Promise<Model<Api>> {
  if (ctx.model && ctx.model.provider !== "unknown") return withCredentials(ctx, ctx.model);
  throw new Error("There is no model to work on a goal. Use /login and /model, or pass --model.");
}

export const formatModel = ({ provider, id }: Model<Api>): string => `${provider}/${id}`;

/** `id` is read as pi reads --model, but a model that pi does not list is an error now and not at night. */
async function requireListedModel(ctx: ExtensionContext, id: string, role: string): Promise<Model<Api>> {
  const { model, error } = resolveCliModel({ cliModel: id, modelRuntime: getModelRuntime(ctx) });
  if (model && ctx.modelRegistry.find(model.provider, model.id)) return withCredentials(ctx, model);
  throw new Error(`The ${role} model "${id}" cannot be used. ${error ?? "pi --list-models shows the models."}`);
}

export const requireReviewerModel = (ctx: ExtensionContext, id: string | undefined): Promise<Model<Api>> =>
  id === undefined ? requireSessionModel(ctx) : requireListedModel(ctx, id, "audit");

export const findFallbackModel = async ({ ctx, config }: Using<"ctx" | "config">): Promise<Model<Api> | undefined> =>
  config.current.fallbackModel === undefined
    ? undefined
    : requireListedModel(ctx, config.current.fallbackModel, "fallback");

/** Go on with the fallback model, if there is one that is not in use yet. Returns whether the model changed. */
export async function fallBack(
  parts: Using<"pi" | "ctx" | "config" | "warnings">,
  { message }: ProviderFailure,
): Promise<boolean> {
  const { ctx, pi, warnings } = parts;
  const model = await warnings.ifFails(() => findFallbackModel(parts));
  const from = ctx.model && formatModel(ctx.model);
  if (!model || formatModel(model) === from || !(await warnings.ifFails(() => pi.setModel(model)))) return false;
  warnings.remark(`The goal goes on with ${formatModel(model)}, because ${from} failed: ${message}`);
  return true;
}
