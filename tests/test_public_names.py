"""The public names. One may be added here, but none is ever taken away."""

import importlib

import pytest

PUBLIC = {
    "learnkit": "Case Constraint Gate Lab LearnkitError Outcome Outlook Problem Result Run STOP Scores Selector "
    "Verdict check_problem check_space compare confirm export improvements learn learn_selector learn_subspaces "
    "learning_curves load pwin read_journal save strategy",
    "learnkit.checks": "check_count check_number field_check unpack_example",
    "learnkit.comparison": "Comparison Judgement Ordering compare",
    "learnkit.credit": "BucketBrigade COCOA Counterfactual Episode Experiment Explained GAE GroupRelative Hindsight "
    "Inferred LastDecision LearningCurves LoggedCredit ModelBased PartCredit ProfitSharing "
    "Reinforce Rudder Scope StructuralCredit TDLambda TemporalMethod Window World ablation_path "
    "assign explanation flow leave_one_out method read_episodes run_experiment run_learning "
    "shapley share structural testbeds through_proof",
    "learnkit.credit.testbeds": "Game additive continuous disc from_gymnasium gates grid immediate inventory key "
    "key_to_door lock rules scope umbrella",
    "learnkit.display": "Blocks Cell Chart Charts Code Displayed Estimate Facts Items Page PageOnly Paragraph Section "
    "Series Table Units as_svg as_text",
    "learnkit.domains.binpacking": "FEATURES Items Packing PackingRules generate lower_bound pack problem read_items "
    "rule",
    "learnkit.domains.corridor": "NETWORK RULES problem sight",
    "learnkit.domains.gym": "problem",
    "learnkit.domains.jobshop": "DispatchRules FEATURES Rule Schedule Shop before_and_after generate problem "
    "read_shops rule schedule",
    "learnkit.domains.multiplexer": "problem",
    "learnkit.domains.pole": "NETWORK RULES problem",
    "learnkit.domains.programs": "problem",
    "learnkit.domains.proofs": "problem read_theory",
    "learnkit.domains.truck": "NETWORK problem",
    "learnkit.estimators": "RuleClassifier",
    "learnkit.evaluation": "Gate Outlook Slice SubdomainVerdict Verdict improvements pwin",
    "learnkit.evaluation.bounds": "OrderOfGrowth barron_order baum_haussler_examples blumer_examples "
    "ehrenfeucht_examples finite_class_examples haussler_order network_dimension "
    "sauer_labelings supported_error vc_dimension",
    "learnkit.events": "Evaluated Event GateLook NewLeader STOP",
    "learnkit.formats": "Table read_parameters read_table write_table",
    "learnkit.report": "write_page",
    "learnkit.spaces": "Boxed Choice Classifier Classifiers Condition Conjunction Conjunctions DecisionList "
    "DecisionRule DecisionTerms DecisionTrace Decisions Decomposable ExploringRule Expression "
    "Formula Geometric Integer Interval LearnedRule Network NoneOf OneOf Options Ordered "
    "Parameters Production Proof Real Reducible Rules RulesByKind Sampled Text Theory Tree Trees Within "
    "check_space decode describe encode require unify",
    "strategies": "ActorCritic BreadthFirst Brief ChatModel ClassifierSystem Conflict Credit DepthFirst "
    "ExplanationBased HybridRuleLists Lexicase Population ProductionRules Proposer ProposerUnavailable "
    "RuleLists Standings Tournament Variation VersionSpace",
}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_module_exports_exactly_its_promised_names(name):
    module = importlib.import_module(name)
    assert sorted(module.__all__) == PUBLIC[name].split()
    assert all(hasattr(module, exported) for exported in module.__all__)
