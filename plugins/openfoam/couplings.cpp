#include "plugins/openfoam/couplings.hpp"

#include <cyclicAMILduInterface.H>
#include <cyclicAMILduInterfaceField.H>
#include <cyclicLduInterfaceField.H>
#include <mapDistribute.H>
#include <processorLduInterfaceField.H>

namespace hornbeam::plugin {
namespace {

using Foam::label;

/// A rotation between two patches scales each component of a vector or tensor. False for another kind of
/// patch.
template <class Kind>
bool apply_rotation(const Foam::lduInterfaceField& patch, Foam::direction component,
                    Foam::scalarField& factors) {
    const auto* typed = dynamic_cast<const Kind*>(&patch);
    if (typed != nullptr) typed->transformCoupleField(factors, component);
    return typed != nullptr;
}

/// Each face sees a weighted sum of the faces that overlap it, or if they cover too little of it, its own
/// cell. `add(face, column, weight)` takes a term.
template <class Add>
void interpolate(const Foam::cyclicAMILduInterface& patch, Foam::labelList neighbours,
                 const Foam::labelUList& own, Add add) {
    const bool is_source = patch.owner();
    const auto& ami = is_source ? patch.AMI() : patch.neighbPatch().AMI();
    if (ami.distributed()) (is_source ? ami.tgtMap() : ami.srcMap()).distribute(neighbours);
    const auto& overlaps = is_source ? ami.srcAddress() : ami.tgtAddress();
    const auto& weights = is_source ? ami.srcWeights() : ami.tgtWeights();
    const auto& covered = is_source ? ami.srcWeightsSum() : ami.tgtWeightsSum();
    for (label face = 0; face < overlaps.size(); ++face) {
        if (ami.applyLowWeightCorrection() && covered[face] < ami.lowWeightCorrection()) {
            add(face, own[face], 1);
            continue;
        }
        for (label k = 0; k < overlaps[face].size(); ++k)
            add(face, neighbours[overlaps[face][k]], weights[face][k]);
    }
}

}  // namespace

Couplings couplings_of(const Foam::lduMatrix::solver& system, label first_row, Foam::direction component) {
    const Foam::lduInterfaceFieldPtrsList& patches = system.interfaces();
    const Foam::lduAddressing& addressing = system.matrix().lduAddr();
    Couplings couplings;
    if (patches.count_nonnull() == 0) return couplings;

    const Foam::labelList numbers = Foam::identity(addressing.size(), first_row);
    constexpr auto at_once = Foam::UPstream::commsTypes::nonBlocking;
    const label requests = Foam::UPstream::nRequests();
    for (label k = 0; k < patches.size(); ++k) {
        if (patches.set(k) != nullptr) patches[k].interface().initInternalFieldTransfer(at_once, numbers);
    }
    Foam::UPstream::waitRequests(requests);

    for (label k = 0; k < patches.size(); ++k) {
        if (patches.set(k) == nullptr) continue;
        const Foam::lduInterfaceField& patch = patches[k];
        const Foam::labelList own(numbers, addressing.patchAddr(k));
        Foam::scalarField factors(-system.interfaceBouCoeffs()[k]);
        const auto add = [&](label face, label column, Foam::scalar weight) {
            couplings.rows.push_back(own[face]);
            couplings.columns.push_back(column);
            couplings.values.push_back(weight * factors[face]);
        };
        const auto neighbours = [&] {
            return Foam::labelList(patch.interface().internalFieldTransfer(at_once, numbers)());
        };
        if (const auto* ami = dynamic_cast<const Foam::cyclicAMILduInterface*>(&patch.interface())) {
            apply_rotation<Foam::cyclicAMILduInterfaceField>(patch, component, factors);
            interpolate(*ami, neighbours(), own, add);
        } else if (apply_rotation<Foam::processorLduInterfaceField>(patch, component, factors) ||
                   apply_rotation<Foam::cyclicLduInterfaceField>(patch, component, factors)) {
            const Foam::labelList opposite = neighbours();
            for (label face = 0; face < own.size(); ++face) add(face, opposite[face], 1);
        } else {
            couplings.unknown_patch = patch.interfaceFieldType();
        }
    }
    return couplings;
}

}  // namespace hornbeam::plugin
