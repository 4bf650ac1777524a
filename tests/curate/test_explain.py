from collections import Counter

import pytest

from curlyarrow.curate.explain.language import mechanism_templates
from curlyarrow.curate.explain.variation import explain_example, plain_examples


@pytest.mark.parametrize("template", mechanism_templates(), ids=lambda template: template.name)
def test_a_template_explains_its_examples_in_steps_that_join(template):
    assert template.examples
    for example in plain_examples(template):
        explanation = explain_example(template, example)
        assert explanation, example
        for before, after in zip(explanation.steps, explanation.steps[1:], strict=False):
            assert Counter(before.plain_products.split(".")) <= Counter(after.plain_reactants.split("."))
