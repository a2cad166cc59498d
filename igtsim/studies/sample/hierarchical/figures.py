"""The figures of a hierarchical analysis."""

import numpy as np
import pandas as pd

from igtsim.reporting import style
from igtsim.reporting.blocks import Canvas
from igtsim.reporting.formats import number
from igtsim.reporting.labels import group_label
from igtsim.studies.effects.findings import FINDING
from igtsim.studies.sample.hierarchical.findings import NOTABLE, View, contrast_text, factor_text

CONTRAST = ["effect", "level", "against"]
MOST_PANELS = 6
_SYMBOLS = {"mu": "μ", "sigma": "σ"}


def contrasts(rows: pd.DataFrame) -> list[pd.DataFrame]:
    return [own for _, own in rows.groupby(CONTRAST, sort=False, dropna=False)][:MOST_PANELS]


def _contrast_title(rows: pd.DataFrame) -> str:
    return group_label(contrast_text(next(rows.itertuples())), 100).replace(" against ", "\nagainst ")


def draw_effects(view: View, model: str, figure: Canvas) -> None:
    parts = contrasts(view.effects(model))
    panels = style.panels(figure, len(parts), 3, share_x=True, share_y=True)
    reach = 1.1 * max(rows[["lower", "upper"]].abs().max(axis=None) for rows in parts)
    names = [name for name in view.parameters(model) if name in set(view.effects(model)["parameter"])]
    for panel, (axes, rows) in enumerate(zip(panels, parts, strict=True)):
        axes.axvline(0, color=style.GREY, linewidth=0.8)
        for place, row in zip(map(names.index, rows["parameter"]), rows.itertuples(), strict=True):
            ink = style.colour(1) if row.log_bf > NOTABLE else style.colour(0) if row.log_bf < -NOTABLE else style.GREY
            filling = "white" if row.log_bf > NOTABLE and not row.probability > FINDING else ink
            axes.hlines(place, row.lower, row.upper, color=ink)
            axes.plot(row.mean, place, "s" if row.log_bf > NOTABLE else "o", color=ink, markerfacecolor=filling)
            text = "?" if np.isnan(row.log_bf) else factor_text(row.log_bf, row.se, row.at_least).partition(" ±")[0]
            box = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
            axes.annotate(
                f"BF {text}", (row.mean, place), (0, 5), textcoords="offset points", ha="center", fontsize=7, bbox=box
            )
        axes.set_title(_contrast_title(rows))
        axes.tick_params(axis="y", length=0, labelleft=panel % 3 == 0)
    labels = [style.short(view.label(model, name), 32) for name in names]
    panels[0].set_yticks(range(len(labels)), labels)
    panels[0].set(ylim=(len(labels) - 0.5, -0.8), xlim=(-reach, reach))
    figure.supxlabel("effect δ, in standard deviations between people")


def draw_prior_widths(view: View, model: str, figure: Canvas) -> None:
    parts = contrasts(view.of("effect_priors", model))
    panels = style.panels(figure, len(parts), 3, share_x=True, share_y=True)
    named = set()
    for axes, rows in zip(panels, parts, strict=True):
        axes.axhspan(np.exp(-NOTABLE), np.exp(NOTABLE), color=style.BAND, linewidth=0)
        for name, own in rows.groupby("parameter", sort=False):
            place = view.parameters(model).index(str(name))
            factors, errors = np.exp(own["log_bf"].clip(upper=20)), np.exp(2 * own["se"])
            marker = "^" if own["at_least"].astype(bool).any() else "o"
            axes.plot(
                own["prior_sd"],
                factors,
                marker=marker,
                markersize=3,
                color=style.colour(place),
                label=None if name in named else f" {style.short(view.label(model, name), 32)}",
            )
            named.add(name)
            axes.vlines(own["prior_sd"], factors / errors, factors * errors, color=style.colour(place), linewidth=0.8)
        style.log_axis(axes, "y")
        if rows["log_bf"].abs().max() < 4:
            axes.set_yticks([1 / 3, 3], ["1/3", "3"], minor=True)
        axes.set_title(_contrast_title(rows))
    figure.legend(loc="outside upper center", ncols=min(len(parts) + 1, 3))
    figure.supxlabel("standard deviation of the effect's prior")
    figure.supylabel("Bayes factor for an effect")


def draw_correlations(view: View, model: str, figure: Canvas) -> None:
    names = view.parameters(model)
    axes, labels = figure.subplots(), [view.label(model, name) for name in names]
    values, texts = pd.DataFrame(np.nan, labels[1:], labels[:-1]), np.full((len(names) - 1,) * 2, "", object)
    for row in view.quantity("correlation", model).itertuples():
        across, down = (names.index(name) for name in row.parameter.split(":"))
        values.iloc[down - 1, across], star = row.mean, "*" * int(row.lower * row.upper > 0)
        texts[down - 1, across] = f"{number(row.mean, 2)}{star}\n[{number(row.lower, 2)}, {number(row.upper, 2)}]"
    image = style.heatmap(axes, values, texts, limits=(-1, 1), diverging=True)
    axes.set_xticks(range(len(values)), [style.wrapped(label, 14, 3) for label in labels[:-1]], rotation=0, ha="center")
    axes.set_yticks(range(len(values)), [style.wrapped(label, 20, 3) for label in labels[1:]])
    figure.colorbar(image, ax=axes, label="correlation", ticks=[-1, 0, 1], shrink=0.7)


def draw_memberships(view: View, figure: Canvas) -> None:
    table = view.tables["memberships"]
    models = list(view.quantity("frequency").groupby("model")["mean"].mean().sort_values(ascending=False).index)
    parts = list(table.groupby("group", sort=False))[:MOST_PANELS] if table["group"].count() else [("", table)]
    for place, (axes, (group, own)) in enumerate(
        zip(style.panels(figure, len(parts), 3, share_y=True), parts, strict=True)
    ):
        each = own.pivot(index="participant", columns="model", values="probability")[models].to_numpy()
        each = each[np.lexsort((-each.max(axis=1), each.argmax(axis=1)))]
        for m, name in enumerate(models):
            edges, label = np.arange(len(each) + 1), None if place else f" {style.short(name)}"
            below, above = each[:, :m].sum(axis=1), each[:, : m + 1].sum(axis=1)
            axes.stairs(above, edges, baseline=below, fill=True, color=style.colour(m), label=label)
        axes.locator_params("x", integer=True, nbins=5)
        axes.set(xlim=(0, len(each)), ylim=(0, 1), title=group_label(str(group), 30))
    figure.legend(loc="outside upper center", ncols=min(len(models), 4))
    figure.supxlabel("participants, sorted by their most probable model")
    figure.supylabel("probability")


def draw_chains(view: View, model: str, figure: Canvas) -> None:
    slowest = view.of("population", model).query("quantity in ('mu', 'sigma', 'reliability')").nsmallest(3, "ess")
    draws = view.of("population_draws", model)
    for axes, row in zip(style.panels(figure, len(slowest)), slowest.itertuples(), strict=True):
        chains = draws[draws["parameter"] == row.parameter].pivot(index="draw", columns="chain", values=row.quantity)
        axes.plot(chains.iloc[:, 2:], color=style.BAND, linewidth=0.5)
        axes.plot(chains.iloc[:, :2], linewidth=0.7)
        name = f"{_SYMBOLS.get(row.quantity, row.quantity)} of {style.short(view.label(model, row.parameter), 32)}"
        axes.set_title(f"{name}\nR-hat {row.rhat:.3f}, ESS {row.ess:,.0f}")
    figure.supxlabel("kept draw")
